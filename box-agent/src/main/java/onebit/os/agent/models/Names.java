package onebit.os.agent.models;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.Catalog;
import onebit.os.base.BadInput;
import onebit.os.base.IoErrors;
import onebit.os.model.Aliases;
import onebit.os.settings.ModelRole;

/** Writes the names that a request can give beside the stored ones: aliases, and those of removed models. */
record Names(Machine machine, ModelStore store) {
    private static final int MOST_REMOVED = 256;
    private static final String NEXT = ".aliases.next";

    List<String> aliasesOf(String model) throws IOException {
        return Catalog.lines(store.stored(model).resolve(ModelRole.ALIASES));
    }

    /** With no model, the alias is dropped. */
    void alias(String pattern, Optional<String> model, boolean isResumed) throws IOException {
        var changes = new LinkedHashMap<ModelFolder, List<String>>();
        if (model.isPresent()) {
            var folder = store.requireWhole(model.get());
            if (store.allStored().stream().anyMatch(other -> other.name().equals(pattern))) {
                throw new BadInput(pattern + " is the name of a stored model", "give the alias another name");
            }
            var aliases = new LinkedHashSet<>(aliasesOf(model.get()));
            aliases.add(pattern);
            changes.put(folder, Aliases.require(List.copyOf(aliases)));
        }
        for (var folder : store.allStored()) {
            var aliases = new ArrayList<>(aliasesOf(folder.name()));
            if (aliases.remove(pattern)) {
                changes.putIfAbsent(folder, aliases);
            }
        }
        if (changes.isEmpty() && !isResumed) {
            throw new BadInput("the box has no alias " + pattern, "`model list` shows those that it has");
        }
        try {
            for (var change : changes.entrySet()) {
                change.getKey().write(NEXT, text(change.getValue()));
            }
            // The new model comes first, so an alias that moves is never missing.
            for (var folder : changes.keySet()) {
                folder.rename(NEXT, ModelRole.ALIASES);
            }
        } finally {
            for (var folder : changes.keySet()) {
                folder.delete(NEXT);
            }
        }
    }

    /** Records the name, so that a request for it is refused and does not get the default. False if writing fails. */
    boolean noteRemoval(String model, List<String> aliases) {
        var file = machine.root().resolve(Catalog.REMOVED);
        try {
            var names = new LinkedHashSet<>(Catalog.lines(file));
            Stream.concat(aliases.stream().filter(alias -> !alias.contains("*")), Stream.of(model))
                    .forEach(names::addLast);
            var newest = List.copyOf(names).subList(Math.max(0, names.size() - MOST_REMOVED), names.size());
            DurableFiles.write(file, text(newest), DurableFiles.PUBLIC);
            return true;
        } catch (IOException e) {
            Journal.error("The removal of %s could not be noted: %s".formatted(model, IoErrors.reason(e)));
            return false;
        }
    }

    private static String text(List<String> lines) {
        return lines.stream().map(line -> line + "\n").collect(joining());
    }
}
