package onebit.os.agent.settings;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.calls.Context;
import onebit.os.agent.calls.Jobs;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.models.Models;
import onebit.os.api.Message;
import onebit.os.api.ModelRequest;
import onebit.os.api.ModelSource;
import onebit.os.api.SettingsRequest;
import onebit.os.api.Wire;
import onebit.os.base.Failure;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import onebit.os.model.EngineOptions;
import onebit.os.settings.ModelEntry;
import onebit.os.settings.ModelRole;
import org.apache.commons.io.function.IOSupplier;

/** The models of a box.toml in the setup folder. They wait in a file until the network and the agent have started. */
public final class SetupModels {
    private final Machine machine;
    private final Models models;
    private final Jobs jobs;

    record Waiting(List<Entry> models) {}

    record Entry(String source, Optional<String> name, List<Sha256> sha256, EngineOptions options, ModelRole role) {}

    public SetupModels(Machine machine, Models models, Jobs jobs, Routes routes) {
        this.machine = machine;
        this.models = models;
        this.jobs = jobs;
        routes.on(SettingsRequest.AddSetupModels.class, (_, context) -> addAll(context));
    }

    /** 1bit-agent.path starts the agent when this file exists. */
    private static Path file(Machine machine) {
        return machine.state("setup-models");
    }

    static void remember(Machine machine, List<ModelEntry> entries) throws IOException {
        if (!entries.isEmpty()) {
            var waiting = entries.stream()
                    .map(entry -> new Entry(
                            entry.source(),
                            entry.name(),
                            entry.sha256(),
                            entry.options().orElse(EngineOptions.DEFAULT),
                            entry.role()));
            DurableFiles.write(file(machine), Json.pretty(new Waiting(waiting.toList())), DurableFiles.PRIVATE);
        }
    }

    /** Call it after the jobs are resumed. */
    public void catchUp() {
        var request = new SettingsRequest.AddSetupModels();
        try {
            if (Files.exists(file(machine))
                    && jobs.running().stream()
                            .noneMatch(job ->
                                    job.call().equals(Wire.callOf(request).value()))) {
                jobs.start(request);
            }
        } catch (IOException | Failure e) {
            Journal.error("The models of setup/box.toml cannot be added yet: " + e.getMessage());
        }
    }

    private Message addAll(Context context) throws IOException {
        var failures = new ArrayList<Failure>();
        if (Files.exists(file(machine))) {
            var entries = attempt(() -> Json.read(file(machine), Waiting.class, "a list of models"), failures)
                    .map(Waiting::models)
                    .orElse(List.of());
            for (var entry : entries) {
                attempt(
                        () -> add(
                                entry,
                                entry.equals(entries.getFirst()) || entry.role().byDefault(),
                                context),
                        failures);
            }
            DurableFiles.delete(file(machine));
        }
        if (!failures.isEmpty()) {
            throw failures.getFirst();
        }
        return new Message("The models of setup/box.toml are stored.");
    }

    // One failure does not stop the other models. On a full disk, recording it throws, so the list is kept.
    private <T> Optional<T> attempt(IOSupplier<T> work, List<Failure> failures) throws IOException {
        try {
            return Optional.of(work.get());
        } catch (IOException | Failure e) {
            var failure = Routes.problemOf(e).asFailure();
            SetupImport.addRefusal(machine, "adding a model of setup/box.toml: " + failure.problem());
            failures.add(failure);
            return Optional.empty();
        }
    }

    private String add(Entry entry, boolean serve, Context context) throws IOException {
        var name = models.addUnattended(
                new ModelRequest.Add(
                        new ModelSource(entry.source(), entry.name(), Optional.empty(), Optional.empty()),
                        entry.options(),
                        serve),
                entry.sha256(),
                context);
        models.give(name, entry.role(), context);
        return name;
    }
}
