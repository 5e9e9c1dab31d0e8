package dev.holdfast.spring;

import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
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

    private final boolean ofPlus;

    /** An operand that spells out {@code ''}, as {@code #suffix ?: ''} does, is meant to be empty at times. */
    private final boolean mayBeEmpty;

    private StrictOperand(SpelNodeImpl operand, boolean ofPlus) {
        super(operand.getStartPosition(), operand.getEndPosition(), operand);
        this.ofPlus = ofPlus;
        this.mayBeEmpty = isOrChoosesEmpty(operand);
    }

    static void insertInto(SpelNode tree) {
        for (int i = 0; i < tree.getChildCount(); i++) {
            insertInto(tree.getChild(i));
        }
        if (tree instanceof OpPlus || (tree instanceof MethodReference method && JOINING.contains(method.getName()))) {
            SpelNodeImpl[] operands =
                    (SpelNodeImpl[]) Objects.requireNonNull(new DirectFieldAccessor(tree).getPropertyValue("children"));
            for (int i = 0; i < operands.length; i++) {
                operands[i] = new StrictOperand(operands[i], tree instanceof OpPlus);
            }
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
        // A method may need the value itself, such as a list to join.
        return ofPlus || value == null || value instanceof String ? new TypedValue(NameText.of(value)) : operand;
    }

    @Override
    public String toStringAST() {
        return children[0].toStringAST();
    }
}
