package dev.holdfast.spring;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.spring.call.Rule;
import dev.holdfast.spring.name.NameExpression;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/** A {@link RunOnce} annotation, resolved. */
record RunOnceRule(String name, @Nullable NameExpression key, Duration atLeast) implements Rule {
    /** A template, a sum with quoted text, or a call of a bean or a class. */
    private static final Pattern EXPRESSION = Pattern.compile("#\\{|'\\s*\\+|\\+\\s*'|^(@[\\w.]+|T)\\(");

    /** A variable, unless the method has no parameter that it could mean. */
    private static final Pattern VARIABLE = Pattern.compile("(?<!\\w)#[\\p{L}_]");

    static RunOnceRule of(RunOnce once, Method method, BeanFactory beans, UnaryOperator<String> placeholders) {
        String name = placeholders.apply(once.name());
        if (EXPRESSION.matcher(name).find()
                || (method.getParameterCount() > 0 && VARIABLE.matcher(name).find())) {
            throw new IllegalArgumentException("its name, " + name + ", looks like an expression, but a name is plain"
                    + " text, so all calls would count as one job. Put the part that varies in key:"
                    + " @RunOnce(name = \"sync\", key = \"#tenant\", ...).");
        }
        return new RunOnceRule(
                name,
                once.key().isEmpty() ? null : new NameExpression(placeholders.apply(once.key()), method, beans),
                Rule.duration("atLeast", placeholders.apply(once.atLeast())));
    }

    private String jobName(@Nullable Object[] arguments) {
        if (key == null) {
            return name;
        }
        List<String> keys = key.evaluate(arguments);
        if (keys.size() != 1) {
            throw new IllegalArgumentException(
                    "The key of @RunOnce " + name + " must be one value, but its expression gave " + keys.size());
        }
        return name + ":" + keys.getFirst();
    }

    @Override
    public void check(LockClient client) {
        client.runOnce(name, atLeast);
    }

    @Override
    public Duration waitFor() {
        return Duration.ZERO;
    }

    @Override
    public boolean skips() {
        return true;
    }

    @Override
    public boolean blocks() {
        return true;
    }

    @Override
    public Target target(LockClient client, @Nullable Object[] arguments) {
        dev.holdfast.RunOnce job = client.runOnce(jobName(arguments), atLeast);
        return new Target() {
            // Equal to no other, because each run needs a turn of its own.
            @Override
            public Object identity() {
                return this;
            }

            @Override
            public boolean skips() {
                return true;
            }

            @Override
            public @Nullable Hold take(Duration wait) {
                return job.tryStart().orElse(null);
            }

            @Override
            public CompletableFuture<@Nullable Hold> takeAsync(Duration wait) {
                return CompletableFuture.<@Nullable Hold>completedFuture(take(wait));
            }
        };
    }
}
