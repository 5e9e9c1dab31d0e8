package dev.holdfast.spring.name;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.stream.IntStream;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.expression.spel.ast.StringLiteral;

/**
 * An operand that must be fit for a lock's name. SpEL spells a null operand as "null", which would make one lock of all
 * such calls, as an empty one would, and has no setting to refuse either. So this node goes into the parsed tree.
 */
final class StrictOperand extends SpelNodeImpl {
    /** The methods of {@link String} that build text as {@code +} does. */
    private static final Set<String> JOINING = Set.of("concat", "format", "formatted", "join", "valueOf");

    private static final String PLUS = "+";

    /** {@link #PLUS}, or one of {@link #JOINING}. */
    private final String operation;

    /** An operand that spells out {@code ''}, as {@code #suffix ?: ''} does, is meant to be empty at times. */
    private final boolean mayBeEmpty;

    private StrictOperand(SpelNodeImpl operand, String operation) {
        super(operand.getStartPosition(), operand.getEndPosition(), operand);
        this.operation = operation;
        this.mayBeEmpty = isOrChoosesEmpty(operand);
    }

    static void insertInto(SpelNode tree) {
        insertInto(tree, false);
    }

    /** A bean's method makes its own text, of any arguments, whatever it is called. */
    private static void insertInto(SpelNode tree, boolean followsBean) {
        for (int i = 0; i < tree.getChildCount(); i++) {
            insertInto(tree.getChild(i), i > 0 && tree.getChild(i - 1) instanceof BeanReference);
        }
        if (tree instanceof OpPlus) {
            wrapOperands(tree, PLUS);
        } else if (tree instanceof MethodReference method && !followsBean && JOINING.contains(method.getName())) {
            wrapOperands(tree, method.getName());
        }
    }

    private static void wrapOperands(SpelNode tree, String operation) {
        SpelNodeImpl[] operands =
                (SpelNodeImpl[]) Objects.requireNonNull(new DirectFieldAccessor(tree).getPropertyValue("children"));
        for (int i = 0; i < operands.length; i++) {
            operands[i] = new StrictOperand(operands[i], operation);
        }
    }

    private static boolean isOrChoosesEmpty(SpelNode node) {
        return node instanceof StringLiteral literal
                ? "".equals(literal.getLiteralValue().getValue())
                : !(node instanceof MethodReference)
                        && IntStream.range(0, node.getChildCount()).anyMatch(i -> isOrChoosesEmpty(node.getChild(i)));
    }

    @Override
    public TypedValue getValueInternal(ExpressionState state) {
        TypedValue operand = children[0].getValueInternal(state);
        Object value = operand.getValue();
        if (value instanceof String text ? mayBeEmpty || !text.isEmpty() : value instanceof Number) {
            return operand;
        }
        if (operation.equals(PLUS) || value instanceof Optional || value instanceof Enum) {
            return new TypedValue(NameText.of(value));
        }
        // A method may need the value itself, such as a date to format, so that is only checked.
        if (operation.equals("join") && value instanceof Object[] parts) {
            Arrays.stream(parts).forEach(NameText::of);
        } else if (operation.equals("join") && (value instanceof List || value instanceof SortedSet)) {
            ((Collection<?>) value).forEach(NameText::of);
        } else if (!(value instanceof Locale)) {
            NameText.of(value);
        }
        return operand;
    }

    @Override
    public String toStringAST() {
        return children[0].toStringAST();
    }
}
