package onebit.os.agent.accounts;

import java.util.List;

/** Prometheus's text format. The samples of a family follow its heading. */
final class Exposition {
    private final StringBuilder text = new StringBuilder();
    private String family = "";

    Exposition family(String name, String type, String help) {
        family = "onebit_" + name;
        text.append("# HELP %s %s\n# TYPE %1$s %3$s\n".formatted(family, help, type));
        return this;
    }

    /** {@code labels} are names and values in turn. */
    Exposition sample(Number value, String... labels) {
        return sample("", value, List.of(labels));
    }

    Exposition sample(String suffix, Number value, List<String> labels) {
        text.append(family).append(suffix);
        for (int at = 0; at < labels.size(); at += 2) {
            text.append(at == 0 ? '{' : ',')
                    .append(labels.get(at))
                    .append("=\"")
                    .append(escaped(labels.get(at + 1)))
                    .append('"');
        }
        text.append(labels.isEmpty() ? " " : "} ").append(value).append('\n');
        return this;
    }

    private static String escaped(String value) {
        return value.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
