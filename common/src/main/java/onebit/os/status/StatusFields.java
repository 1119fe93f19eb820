package onebit.os.status;

import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import onebit.os.api.BoxStatus;
import onebit.os.api.Hardware;
import onebit.os.api.ModelStatus;
import onebit.os.api.SettingsStatus;
import onebit.os.api.UpdateStatus;
import org.apache.commons.lang3.StringUtils;

/** A box's state for programs. Scripts rely on these keys: add to them, and change none. */
public final class StatusFields {
    private final BoxStatus status;
    private final StatusText text;

    /** A key may have several values, or none. Each is a string or a number. */
    private final Map<String, List<?>> fields = new LinkedHashMap<>();

    public StatusFields(BoxStatus status) {
        this.status = status;
        text = new StatusText(status);
        addIdentity(status.identity());
        addHardware(status.hardware());
        status.sensors().ifPresent(sensors -> {
            put("millidegrees", sensors.millidegrees());
            put("power-mode", sensors.powerMode());
        });
        status.serving().ifPresent(serving -> {
            put("scheme", serving.scheme());
            put("model", serving.model());
            put("health", StringUtils.leftPad(Integer.toString(serving.health()), 3, '0'));
            put("engine-state", serving.engineState());
        });
        status.models()
                .ifPresent(models ->
                        putAll("downloading", models.downloads().stream().map(ModelStatus.Transfer::name)));
        status.models().flatMap(ModelStatus::memory).ifPresent(memory -> {
            put("loaded", memory.loaded().stream().map(ModelStatus.Loaded::name).collect(joining(" ")));
            put("model-memory", memory.used());
            put("model-memory-limit", memory.budget());
        });
        status.updates().ifPresent(this::addUpdates);
        put(
                "unconfirmed",
                status.settings().flatMap(SettingsStatus::unconfirmed).map(change -> String.join(" ", change.keys())));
        putAll("job", status.jobs().stream().map(StatusText::job));
        putAll("problem", text.reportedProblems().stream());
        putAll("refused", text.refusals().stream());
    }

    /** What /usr/libexec/1bit-os/status prints. */
    public String asLines() {
        return fields.entrySet().stream()
                .flatMap(field -> field.getValue().stream().map(value -> field.getKey() + "=" + value + "\n"))
                .collect(joining());
    }

    /** For `box status --json`. */
    public Map<String, Object> asMap() {
        var map = new TreeMap<String, Object>();
        fields.forEach((key, values) -> values.stream().findFirst().ifPresent(first -> map.put(key, first)));
        map.keySet().removeAll(List.of("address", "job", "problem", "refused"));
        map.put("addresses", status.identity().addresses());
        map.put("health", text.health());
        map.put("jobs", status.jobs());
        map.put("problems", text.problems());
        return map;
    }

    private void addIdentity(BoxStatus.Identity identity) {
        put("host", identity.host());
        put("name", identity.name());
        put("version", identity.version());
        put("engine", identity.engine());
        put("boot-id", identity.bootId());
        putAll("address", identity.addresses().stream());
    }

    private void addHardware(Hardware hardware) {
        put("boot-disk", hardware.disk().device());
        put("memory", hardware.memory());
        put("disk-size", hardware.disk().size());
        put("disk-free", hardware.disk().free());
        put("device", hardware.device());
        flag("gpu-found", hardware.gpuFound());
        hardware.gpuMemory().ifPresent(memory -> {
            put("gtt-size", memory.gttSize());
            put("gtt-used", memory.gttUsed());
            put("vram-size", memory.vramSize());
        });
        put("npu", text.npu());
    }

    private void addUpdates(UpdateStatus updates) {
        put("updates", updates.sourceInWords());
        put("channel-read", updates.channelRead());
        put("schedule", updates.schedule());
        flag("on-trial", updates.onTrial());
        put("pending", updates.pending());
        put("changes", updates.changes());
    }

    private void flag(String key, boolean set) {
        put(key, Optional.of("yes").filter(_ -> set));
    }

    private void put(String key, Optional<?> value) {
        putAll(key, value.stream());
    }

    private void put(String key, Object value) {
        putAll(key, Stream.of(value));
    }

    private void putAll(String key, Stream<?> values) {
        fields.put(
                key,
                values.map(value -> value instanceof String string ? StatusText.printable(string) : value)
                        .toList());
    }
}
