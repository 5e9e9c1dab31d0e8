package dev.holdfast.spring.name;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.MethodExecutor;
import org.springframework.expression.ParseException;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.ClassUtils;

/** A lock's name as an expression, parsed and checked once. Arguments are only ever its variables, never parsed. */
public final class NameExpression {
    private static final String EXAMPLE = " Text goes in single quotes, and a parameter after #: \"'order:' + #id\".";

    private final Map<String, Integer> positions = new LinkedHashMap<>();
    private final StandardEvaluationContext shared = new StandardEvaluationContext();
    private final SpelExpression expression;
    private final @Nullable Function<@Nullable Object[], String> direct;
    private final Method method;

    public NameExpression(String text, Method method, BeanFactory beans) {
        this.method = method;
        @Nullable String[] names = new DefaultParameterNameDiscoverer().getParameterNames(method);
        for (int i = 0; i < method.getParameterCount(); i++) {
            String name = names == null ? null : names[i];
            if (name != null) {
                positions.put(name, i);
            }
            positions.putIfAbsent("p" + i, i);
            positions.putIfAbsent("a" + i, i);
        }
        shared.setBeanResolver(new BeanFactoryResolver(beans));
        shared.addMethodResolver(NameExpression::checkedToString);
        try {
            expression = new SpelExpressionParser().parseRaw(text);
        } catch (ParseException e) {
            throw new IllegalArgumentException("its name is not an expression: " + e.getMessage() + EXAMPLE, e);
        }
        check(expression.getAST(), false, false);
        direct = concatenation(expression.getAST(), true);
        StrictOperand.insertInto(expression.getAST());
    }

    /** The names for one call: one, unless the expression gives a collection. */
    public List<String> evaluate(@Nullable Object[] arguments) {
        try {
            Object value = direct != null ? direct.apply(arguments) : interpret(arguments);
            return value instanceof Collection<?> names
                    ? names.stream().map(NameText::of).toList()
                    : List.of(NameText.of(value));
        } catch (EvaluationException | IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "The expression \"" + expression.getExpressionString() + "\" on "
                            + ClassUtils.getQualifiedMethodName(method) + " gives no name: " + e.getMessage(),
                    e);
        }
    }

    /** Writing {@code #key.toString()} must not get round the check of a key's text. */
    private static @Nullable MethodExecutor checkedToString(
            EvaluationContext context, Object target, String name, List<TypeDescriptor> argumentTypes) {
        return name.equals("toString") && argumentTypes.isEmpty()
                ? (evaluation, value, arguments) -> new TypedValue(NameText.stableText(value))
                : null;
    }

    private @Nullable Object interpret(@Nullable Object[] arguments) {
        StandardEvaluationContext context = new StandardEvaluationContext() {
            @Override
            public @Nullable Object lookupVariable(String name) {
                Integer position = positions.get(name);
                return position == null ? null : arguments[position];
            }
        };
        shared.applyDelegatesTo(context);
        return expression.getValue(context);
    }

    /** The usual name, a text followed by parameters and texts, needs no interpreter. Null for any other. */
    private @Nullable Function<@Nullable Object[], String> concatenation(SpelNode node, boolean first) {
        if (node instanceof StringLiteral literal) {
            String text = String.valueOf(literal.getLiteralValue().getValue());
            return arguments -> text;
        }
        Integer position = node instanceof VariableReference
                ? positions.get(node.toStringAST().substring(1))
                : null;
        if (position != null && !first) {
            return arguments -> NameText.of(arguments[position]);
        }
        if (!first || !(node instanceof OpPlus) || node.getChildCount() != 2) {
            return null;
        }
        Function<@Nullable Object[], String> left = concatenation(node.getChild(0), true);
        Function<@Nullable Object[], String> right = concatenation(node.getChild(1), false);
        return left == null || right == null ? null : arguments -> left.apply(arguments) + right.apply(arguments);
    }

    /** SpEL reads an unknown variable as null, and a bare word as a property of a root object that is not there. */
    private void check(SpelNode node, boolean followsDot, boolean inBrackets) {
        String text = node.toStringAST();
        if (node instanceof StringLiteral && text.contains("#{")) {
            throw new IllegalArgumentException(
                    "its name has #{...} inside quotes, where it is not evaluated." + EXAMPLE);
        }
        if (node instanceof VariableReference
                && !(inBrackets && text.equals("#this"))
                && !positions.containsKey(text.substring(1))) {
            throw new IllegalArgumentException("its name uses " + text + ", but the variables are " + positions.keySet()
                    + ". If parameters' names are missing there, compile with -parameters.");
        }
        if ((node instanceof PropertyOrFieldReference || node instanceof MethodReference)
                && !followsDot
                && !inBrackets) {
            throw new IllegalArgumentException("its name has the bare word " + text + "." + EXAMPLE);
        }
        boolean brackets = inBrackets || node instanceof Projection || node instanceof Selection;
        for (int i = 0; i < node.getChildCount(); i++) {
            check(node.getChild(i), node instanceof Indexer || (node instanceof CompoundExpression && i > 0), brackets);
        }
    }
}
