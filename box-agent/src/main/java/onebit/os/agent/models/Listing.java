package onebit.os.agent.models;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import onebit.os.agent.loading.Loader;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.Catalog;
import onebit.os.api.ModelRequest;
import onebit.os.api.ModelStatus;

/** What `model list` and `status` say of how the models are served. It loads nothing. */
record Listing(Machine machine, ModelStore store, Engines engines, Loader loader, ModelSizes sizes) {
    List<ModelRequest.Stored> all() throws IOException {
        var catalog = Catalog.read(machine.root());
        var loaded = loader.loaded();
        var models = new ArrayList<ModelRequest.Stored>();
        for (var model : store.list()) {
            models.add(withServing(model, catalog, loaded));
        }
        return models;
    }

    ModelRequest.Stored of(ModelFolder stored) throws IOException {
        return withServing(store.describe(stored), Catalog.read(machine.root()), loader.loaded());
    }

    /** Empty on a box whose engine's profile cannot be read. */
    Optional<ModelStatus.Memory> memory() {
        try {
            var loaded = new ArrayList<ModelStatus.Loaded>();
            for (var name : engines.started()) {
                loaded.add(new ModelStatus.Loaded(name, sizes.lastKnown(name)));
            }
            return Optional.of(new ModelStatus.Memory(loaded, sizes.budget()));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    private ModelRequest.Stored withServing(ModelRequest.Stored model, Catalog catalog, Set<String> loaded)
            throws IOException {
        var name = model.name();
        var entry = catalog.models().stream()
                .filter(one -> one.name().equals(name) && !model.state().equals(ModelRequest.Stored.INCOMPLETE))
                .findFirst();
        if (entry.isEmpty()) {
            return model;
        }
        return model.with(new ModelRequest.Serving(
                stateOf(name, loaded),
                catalog.defaults().containsValue(name),
                entry.get().pinned(),
                catalog.aliases().stream()
                        .filter(alias -> alias.model().equals(name))
                        .map(Catalog.Alias::pattern)
                        .toList(),
                entry.get().setup(),
                store.stored(name).options()));
    }

    private String stateOf(String name, Set<String> loaded) throws IOException {
        return switch (loaded.contains(name) ? engines.state(name) : Engines.State.STOPPED) {
            case READY -> ModelRequest.Serving.LOADED;
            case LOADING -> ModelRequest.Serving.LOADING;
            case FAILED -> ModelRequest.Serving.FAILED;
            case STOPPED -> loader.hasFailed(name) ? ModelRequest.Serving.FAILED : ModelRequest.Serving.UNLOADED;
        };
    }
}
