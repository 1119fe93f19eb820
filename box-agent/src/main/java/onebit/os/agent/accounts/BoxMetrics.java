package onebit.os.agent.accounts;

import java.io.IOException;
import java.nio.file.Path;
import onebit.os.agent.loading.LoadFigures;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.Catalog;
import onebit.os.agent.serving.EngineAddress;
import onebit.os.agent.status.HardwareReader;

/** The metrics of the box and its models, all from files. A figure that is not known has no sample. */
record BoxMetrics(Path root) {
    void writeTo(Exposition out) throws IOException {
        var machine = Machine.at(root);
        var image = machine.image();
        out.family("build_info", "gauge", "The image that runs.")
                .sample(1, "name", image.name(), "version", image.version(), "engine", image.engine());
        models(out);
        loads(out);
        hardware(out, new HardwareReader(machine));
    }

    private void models(Exposition out) throws IOException {
        var models = Catalog.read(root).models();
        out.family("model_loaded", "gauge", "1 if a stored model's engine runs, also while it loads.");
        for (var model : models) {
            out.sample(EngineAddress.isStarted(root, model.name()) ? 1 : 0, "model", model.name());
        }
        out.family("model_memory_bytes", "gauge", "What a model is counted with when it is loaded.");
        for (var model : models) {
            model.setup().ifPresent(setup -> out.sample(setup.memory(), "model", model.name()));
        }
    }

    private void loads(Exposition out) throws IOException {
        var figures = new LoadFigures(root);
        out.family("model_memory_limit_bytes", "gauge", "What the loaded models may take together.");
        figures.budget().ifPresent(out::sample);
        for (var counter : LoadFigures.Counter.values()) {
            switch (counter) {
                case LOADS -> out.family("model_loads_total", "counter", "Loads, without that of the boot.");
                case LOAD_MILLISECONDS -> out.family("model_load_seconds_total", "counter", "What those loads took.");
                case FAILED_LOADS -> out.family("model_failed_loads_total", "counter", "Loads that failed.");
                case UNLOADS -> out.family("model_unloads_total", "counter", "Unloads.");
                case RESTARTS -> out.family("engine_restarts_total", "counter", "Engines that hung or lost the GPU.");
            }
            for (var figure : figures.of(counter).entrySet().stream()
                    .limit(RequestMetrics.MOST_MODELS)
                    .toList()) {
                if (counter == LoadFigures.Counter.LOAD_MILLISECONDS) {
                    out.sample(figure.getValue() / 1000.0, "model", figure.getKey());
                } else {
                    out.sample(figure.getValue(), "model", figure.getKey());
                }
            }
        }
    }

    private static void hardware(Exposition out, HardwareReader reader) {
        out.family("memory_size_bytes", "gauge", "The system's memory.").sample(reader.memory("MemTotal"));
        out.family("memory_available_bytes", "gauge", "The system's memory that is free or can be freed.")
                .sample(reader.memory("MemAvailable"));
        reader.gpuMemory().ifPresent(gpu -> {
            out.family("gpu_memory_size_bytes", "gauge", "The GTT: the system's memory that the GPU may use.")
                    .sample(gpu.gttSize());
            out.family("gpu_memory_used_bytes", "gauge", "The GTT in use.").sample(gpu.gttUsed());
        });
        reader.gpuMillidegrees()
                .ifPresent(millidegrees -> out.family("gpu_temperature_celsius", "gauge", "The GPU's edge sensor.")
                        .sample(millidegrees / 1000.0));
    }
}
