package dev.holdfast.spring;

import java.util.Objects;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.SpelNodeImpl;

/**
 * An operand of {@code +} that must be fit for a lock's name. SpEL spells a null operand as "null", which would make
 * one lock of all such calls, and has no setting to refuse it. So this node goes into the parsed tree.
 */
final class StrictOperand extends SpelNodeImpl {
    private StrictOperand(SpelNodeImpl operand) {
        super(operand.getStartPosition(), operand.getEndPosition(), operand);
    }

    static void insertInto(SpelNode tree) {
        for (int i = 0; i < tree.getChildCount(); i++) {
            insertInto(tree.getChild(i));
        }
        if (tree instanceof OpPlus) {
            SpelNodeImpl[] operands =
                    (SpelNodeImpl[]) Objects.requireNonNull(new DirectFieldAccessor(tree).getPropertyValue("children"));
            for (int i = 0; i < operands.length; i++) {
                operands[i] = new StrictOperand(operands[i]);
            }
        }
    }

    @Override
    public TypedValue getValueInternal(ExpressionState state) {
        TypedValue operand = children[0].getValueInternal(state);
        Object value = operand.getValue();
        return value instanceof String || value instanceof Number ? operand : new TypedValue(NameText.of(value));
    }

    @Override
    public String toStringAST() {
        return children[0].toStringAST();
    }
}
