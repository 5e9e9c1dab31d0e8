package dev.holdfast.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Statements with their values and, once they have run, the rows of all and the count of the last. */
final class Step {
    /** Lets {@code end-frozen} tell Holdfast's statements from the application's. */
    private static final String MARK = " /* holdfast */";

    private static final int MOST_VALUES_TO_PREPARE = 32;

    /** One row of a result. */
    static final class Row {
        private final @Nullable String[] columns;

        Row(@Nullable String[] columns) {
            this.columns = columns;
        }

        boolean isNull(int column) {
            return columns[column] == null;
        }

        String text(int column) {
            return Objects.requireNonNull(columns[column]);
        }

        long number(int column) {
            return Long.parseLong(text(column));
        }
    }

    /** Adjusts a statement before it runs. */
    interface Tuning {
        Tuning NONE = statement -> {};

        void apply(Statement statement) throws SQLException;
    }

    private final List<Template> statements;
    private final Map<String, ?> values;
    private final List<Row> rows = new ArrayList<>();
    private int changed;

    Step(List<Template> statements, Map<String, ?> values) {
        this.statements = statements;
        this.values = values;
    }

    /** The same statements and values, for a set of tables. */
    Step in(Tables tables) {
        return new Step(
                statements.stream().map(statement -> statement.in(tables)).toList(), values);
    }

    int size() {
        return statements.size();
    }

    List<Row> rows() {
        return rows;
    }

    /** The first column of every row. */
    List<String> texts() {
        return rows.stream().map(row -> row.text(0)).toList();
    }

    /** How many rows were written. */
    int changed() {
        return changed;
    }

    /** Runs the statements one at a time. */
    Step run(Connection connection) throws SQLException {
        return run(connection, Tuning.NONE);
    }

    Step run(Connection connection, Tuning tuning) throws SQLException {
        rows.clear();
        for (Template statement : statements) {
            Step one = new Step(List.of(statement), values);
            runTogether(connection, tuning, List.of(one));
            rows.addAll(one.rows);
            changed = one.changed;
        }
        return this;
    }

    /** Sends all statements in one round trip. The server stops at the first that fails. */
    static void runTogether(Connection connection, Tuning tuning, List<Step> steps) throws SQLException {
        StringBuilder sql = new StringBuilder(1024);
        List<Object> bound = new ArrayList<>();
        List<Step> owners = new ArrayList<>();
        for (Step step : steps) {
            step.rows.clear();
            for (Template statement : step.statements) {
                statement.expand(step.values, sql.append(owners.isEmpty() ? "" : ";"), bound);
                sql.append(MARK);
                owners.add(step);
            }
        }
        if (bound.size() > MOST_VALUES_TO_PREPARE) {
            // Each size of batch is a statement of its own. Connector/J would have the server prepare it, at one more
            // round trip, and cache megabytes of parameters. Text with a semicolon it sends as it is.
            sql.append(';');
        }
        try (PreparedStatement statement = connection.prepareStatement(sql.toString())) {
            tuning.apply(statement);
            for (int i = 0; i < bound.size(); i++) {
                bind(statement, i + 1, bound.get(i));
            }
            for (int i = 0; i < owners.size(); i++) {
                owners.get(i).take(statement, i == 0 ? statement.execute() : statement.getMoreResults());
            }
        }
    }

    private static void bind(PreparedStatement statement, int index, Object value) throws SQLException {
        if (value instanceof List<?> list) {
            statement.setObject(index, list.toArray(new String[0]));
        } else if (value instanceof Number number) {
            statement.setLong(index, number.longValue());
        } else {
            statement.setString(index, (String) value);
        }
    }

    private void take(Statement statement, boolean hasRows) throws SQLException {
        if (!hasRows) {
            changed = statement.getUpdateCount();
            return;
        }
        ResultSet result = statement.getResultSet();
        int width = result.getMetaData().getColumnCount();
        while (result.next()) {
            @Nullable String[] columns = new @Nullable String[width];
            for (int i = 0; i < width; i++) {
                columns[i] = result.getString(i + 1);
            }
            rows.add(new Row(columns));
        }
    }
}
