package onebit.os.agent.gateway;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import onebit.os.agent.serving.Catalog;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.agent.serving.EngineAddress;
import onebit.os.model.ModelKind;

/** Chooses the model for the name in a request. {@code root} is the root of the file system. */
record Router(Path root, Catalog catalog) {
    private static final int LONGEST_QUOTE = 200;

    /**
     * @param asked empty if the request names no model
     * @param kind empty if any will do
     */
    String choose(String asked, Optional<ModelKind> kind) throws Refusal {
        var model = asked.isEmpty() ? Optional.<String>empty() : named(asked, kind);
        if (model.isEmpty() && !asked.isEmpty()) {
            requireForeign(asked);
        }
        var chosen = model.isPresent() ? model.orElseThrow() : defaultOf(kind.orElse(ModelKind.CHAT));
        if (!isFor(chosen, kind)) {
            throw new Refusal(
                    400,
                    "wrong_kind_of_model",
                    "%s is not for %s. %s".formatted(chosen, word(kind.orElseThrow()), listed()));
        }
        return chosen;
    }

    /** Finds a model by its name or an alias. A pattern matches only requests of a kind that its model can answer. */
    Optional<String> named(String asked, Optional<ModelKind> kind) {
        if (entry(asked).isPresent() || (asked.equals(DefaultModel.PROBE) && probeAnswers())) {
            return Optional.of(asked);
        }
        for (var alias : catalog.aliases()) {
            if (alias.isPattern()
                    ? matches(alias.pattern(), asked) && isFor(alias.model(), kind)
                    : alias.pattern().equals(asked)) {
                return Optional.of(alias.model());
            }
        }
        return Optional.empty();
    }

    /** The default chat model is first, since simple clients take the first. The probe is listed only as default. */
    List<String> names() {
        var names = new ArrayList<>(List.of(chatDefault()));
        for (var model : catalog.models()) {
            if (!model.name().equals(chatDefault())) {
                names.add(model.name());
            }
        }
        return names;
    }

    Optional<Catalog.Entry> entry(String name) {
        for (var model : catalog.models()) {
            if (model.name().equals(name)) {
                return Optional.of(model);
            }
        }
        return Optional.empty();
    }

    /** Empty until the agent has looked at a model that an older version stored. */
    Optional<ModelKind> kindOf(String model) {
        var entry = entry(model).orElse(null);
        if (entry == null || entry.setup().isEmpty()) {
            return model.equals(DefaultModel.PROBE) ? Optional.of(ModelKind.CHAT) : Optional.empty();
        }
        return Optional.of(entry.setup().orElseThrow().kind());
    }

    Refusal notFound(String asked) {
        if (catalog.removed().contains(asked)) {
            return notFound(asked, "was removed from this box.");
        }
        var meant = nearMiss(asked).map(name -> " Did you mean '" + name + "'?");
        return notFound(asked, "is not on this box." + meant.orElse(""));
    }

    String chatDefault() {
        return catalog.defaults().getOrDefault(ModelKind.CHAT, DefaultModel.PROBE);
    }

    private void requireForeign(String asked) throws Refusal {
        if (catalog.strict()
                || catalog.removed().contains(asked)
                || nearMiss(asked).isPresent()) {
            throw notFound(asked);
        }
    }

    private Optional<String> nearMiss(String asked) {
        var names = new ArrayList<String>();
        for (var model : catalog.models()) {
            names.add(model.name());
        }
        for (var alias : catalog.aliases()) {
            if (!alias.isPattern()) {
                names.add(alias.pattern());
            }
        }
        return NearMiss.of(asked, names);
    }

    private String defaultOf(ModelKind kind) throws Refusal {
        var model = catalog.defaults().get(kind);
        if (model != null) {
            return model;
        }
        // An older version had one model in use, which could be of any kind.
        if (isFor(chatDefault(), Optional.of(kind))) {
            return chatDefault();
        }
        throw new Refusal(
                404,
                "model_not_found",
                "This box has no model for %s; add one with `1bit-os box HOST model add`. %s"
                        .formatted(word(kind), listed()));
    }

    private boolean isFor(String model, Optional<ModelKind> kind) {
        var own = kindOf(model);
        return kind.isEmpty() || own.isEmpty() || own.equals(kind);
    }

    /** On a box that has a default chat model, the probe runs only during a trial. */
    private boolean probeAnswers() {
        return chatDefault().equals(DefaultModel.PROBE) || EngineAddress.isStarted(root, DefaultModel.PROBE);
    }

    private Refusal notFound(String asked, String why) {
        var quoted = asked.length() > LONGEST_QUOTE ? asked.substring(0, LONGEST_QUOTE) + "..." : asked;
        return new Refusal(404, "model_not_found", "The model '%s' %s %s".formatted(quoted, why, listed()));
    }

    private String listed() {
        var each = names().stream()
                .map(name ->
                        name + kindOf(name).map(kind -> " (" + word(kind) + ")").orElse(""))
                .toList();
        return "The box has: " + String.join(", ", each);
    }

    static String word(ModelKind kind) {
        return kind.name().toLowerCase(Locale.ROOT);
    }

    /** Each part between stars matches at its first occurrence. With no backtracking, no name can make this slow. */
    private static boolean matches(String pattern, String name) {
        var parts = pattern.split("\\*", -1);
        if (!name.startsWith(parts[0])) {
            return false;
        }
        int from = parts[0].length();
        for (int index = 1; index < parts.length - 1; index++) {
            int place = name.indexOf(parts[index], from);
            if (place < 0) {
                return false;
            }
            from = place + parts[index].length();
        }
        return name.substring(from).endsWith(parts[parts.length - 1]);
    }
}
