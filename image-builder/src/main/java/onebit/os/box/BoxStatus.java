package onebit.os.box;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import onebit.os.base.Text;
import org.apache.commons.lang3.StringUtils;

/** What a box's status script printed: keys that may repeat, or be missing. */
public final class BoxStatus {
    private static final long FULL_BELOW = 64L << 20;

    private final Map<String, List<String>> values = new LinkedHashMap<>();

    private BoxStatus() {}

    public static BoxStatus parse(String lines) {
        var status = new BoxStatus();
        lines.lines()
                .filter(line -> line.contains("="))
                .forEach(line -> status.values
                        .computeIfAbsent(StringUtils.substringBefore(line, '='), _ -> new ArrayList<>())
                        .add(StringUtils.substringAfter(line, '=').replaceAll("\\p{Cntrl}", "?")));
        return status;
    }

    /** Empty when the box did not say. */
    public String text(String key) {
        return all(key).stream().findFirst().orElse("");
    }

    long number(String key) {
        return org.apache.commons.lang3.math.NumberUtils.toLong(text(key));
    }

    boolean usesGpu() {
        return text("device").equals("gpu");
    }

    public String health() {
        return text("health").equals("200")
                ? "ok"
                : text("engine-state").equals("running") ? "loading" : "the engine is not running";
    }

    public List<String> problems() {
        var problems = new ArrayList<>(all("problem"));
        if (number("disk-free") < FULL_BELOW) {
            problems.add("the data partition is full; remove a model");
        }
        problems.addAll(all("refused"));
        return problems;
    }

    /** For --json: the box's own keys, with numbers as numbers. */
    public Map<String, Object> asMap() {
        var map = new TreeMap<String, Object>();
        values.keySet()
                .forEach(key -> map.put(
                        key,
                        key.matches("memory|millidegrees|.*-(size|used|free)") ? (Object) number(key) : text(key)));
        map.keySet().removeAll(List.of("address", "problem", "refused"));
        map.putAll(Map.of("addresses", all("address"), "problems", problems(), "health", health()));
        return map;
    }

    public String asText() {
        var rows = new LinkedHashMap<String, String>();
        rows.put("Name", text("host"));
        rows.put(
                "Version",
                "%s (%s, %s)%s"
                        .formatted(
                                text("version"),
                                text("name"),
                                text("engine"),
                                text("on-trial").isEmpty() ? "" : ", on trial"));
        rows.put("Page", "%s://%s.local:8000/".formatted(text("scheme"), text("host")));
        rows.put("Addresses", String.join(" ", all("address")));
        rows.put("Model", text("model"));
        rows.put("Fetching", String.join(" ", all("downloading")));
        rows.put("Health", health());
        rows.put("GPU", gpu());
        rows.put("NPU", StringUtils.defaultIfEmpty(text("npu"), "none found"));
        rows.put("Temperature", text("millidegrees").isEmpty() ? "" : number("millidegrees") / 1000 + " °C");
        rows.put("Power mode", text("power-mode"));
        rows.put("Memory", Text.size(number("memory")));
        rows.put("Disk", "%s free of %s".formatted(Text.size(number("disk-free")), Text.size(number("disk-size"))));
        rows.put(
                "Updates",
                text("updates")
                        + (text("pending").isEmpty() ? "" : "; %s waits for a restart".formatted(text("pending"))));
        return Text.columns(Stream.concat(
                rows.entrySet().stream()
                        .filter(row -> !row.getValue().isEmpty())
                        .map(row -> List.of(row.getKey(), row.getValue())),
                problems().stream().map(problem -> List.of("Problem", problem))));
    }

    private String gpu() {
        if (usesGpu()) {
            return "in use: %s of %s, and %s set aside as VRAM"
                    .formatted(
                            Text.size(number("gtt-used")),
                            Text.size(number("gtt-size")),
                            Text.size(number("vram-size")));
        }
        return (text("gpu-found").isEmpty() ? "none found" : "found, but NOT in use")
                + (text("device").equals("cpu") ? "; serving from the CPU" : "");
    }

    private List<String> all(String key) {
        return values.getOrDefault(key, List.of());
    }
}
