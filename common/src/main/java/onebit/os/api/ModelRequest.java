package onebit.os.api;

import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.model.Aliases;
import onebit.os.model.EngineOptions;
import onebit.os.model.Model;
import onebit.os.model.ModelSetup;
import onebit.os.model.SuggestedModel;

/**
 * Requests about a box's models. Adding a model whose files are on the client takes three calls: {@link Prepare}, an
 * {@link UploadFile} for each file, and {@link AddFiles}.
 */
public sealed interface ModelRequest<R> extends Request<R> {
    /**
     * A model that the box has, whole or in part.
     *
     * @param size what is on the box
     * @param options the engine's arguments
     * @param source as it was given, without any login or query; empty for a model that the agent did not add
     * @param serving empty for one that is incomplete
     */
    record Stored(
            String name,
            long size,
            String state,
            List<String> options,
            Optional<String> source,
            List<ModelFile> files,
            Optional<Serving> serving) {
        /** The default chat model, loaded or not. */
        public static final String IN_USE = "in use";

        public static final String STORED = "stored";
        public static final String INCOMPLETE = "incomplete";

        public Stored with(Serving how) {
            return new Stored(name, size, state, options, source, files, Optional.of(how));
        }
    }

    /**
     * How a complete model is served.
     *
     * @param byDefault whether it is the default of its kind
     * @param setup empty until the agent has looked at a model that an older version or `flash` stored
     * @param chosen what the owner has set, without what the box works out
     */
    record Serving(
            String state,
            boolean byDefault,
            boolean pinned,
            List<String> aliases,
            Optional<ModelSetup> setup,
            EngineOptions chosen) {
        public static final String LOADED = "loaded";
        public static final String LOADING = "loading";
        public static final String UNLOADED = "unloaded";
        public static final String FAILED = "failed";
    }

    @Call("model.list")
    record ListModels() implements ModelRequest<List<Stored>> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** Returns those of the image's suggested models that this box can hold, and does not have. */
    @Call("model.suggested")
    record Suggested() implements ModelRequest<List<SuggestedModel>> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /**
     * A quantisation that could be added.
     *
     * @param size of the download
     * @param asked whether the source named this one
     * @param refusal why the box would refuse it
     */
    record Choice(String name, String source, long size, boolean asked, ModelSetup setup, Optional<String> refusal) {}

    /** Returns each quantisation in a repository of the hub, or the one model at an address. It reads one header. */
    @Call("model.choices")
    record Choices(ModelSource from) implements ModelRequest<List<Choice>> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** The box finds the model's files itself, from a web address or hf:OWNER/REPO:QUANT. Returns the model's name. */
    @Call(value = "model.add", job = true)
    record Add(ModelSource from, EngineOptions options, boolean serve) implements ModelRequest<String> {
        @Override
        public boolean allowedFromPage() {
            return options.more().isEmpty();
        }
    }

    /** Refuses a model that the box cannot load or has no room for, as each call that adds one does. */
    @Call("model.check")
    record Check(NewModel model, EngineOptions options) implements ModelRequest<Message> {}

    /** Returns how many bytes of each file the box already has, so that an upload can resume. */
    @Call("model.prepare")
    record Prepare(NewModel model, EngineOptions options) implements ModelRequest<List<Long>> {
        public Prepare {
            model.requireHashesForUploads();
        }
    }

    /** The bytes of a prepared model's file, from {@code offset} on. Returns how many the box then has. */
    @Call("model.upload")
    record UploadFile(String model, ModelFile file, long offset, long length) implements ModelRequest<Long>, Upload {
        public UploadFile {
            Model.requireName(model);
            if (offset < 0 || length < 0 || length > file.size() - offset) {
                throw new BadInput(
                        "the bytes to upload are not within " + file.name(), "correct the offset or the length");
            }
        }
    }

    /** Downloads the files that have an address, and checks them all. Returns the model's name. */
    @Call(value = "model.add-files", job = true)
    record AddFiles(NewModel model, EngineOptions options, boolean serve) implements ModelRequest<String> {
        public AddFiles {
            model.requireHashesForUploads();
        }
    }

    /** Makes the model the default of its kind. New options are stored only after it has loaded with them. */
    @Call(value = "model.use", job = true)
    record Use(String name, Optional<EngineOptions> options) implements ModelRequest<Message> {
        @Override
        public boolean allowedFromPage() {
            return options.stream().allMatch(given -> given.more().isEmpty());
        }
    }

    @Call(value = "model.load", job = true)
    record Load(String name) implements ModelRequest<Message> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** Unloads the model once its running requests have finished. The next request loads it again. */
    @Call("model.unload")
    record Unload(String name) implements ModelRequest<Message> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** Loads it, and keeps it loaded, also after a restart. */
    @Call(value = "model.pin", job = true)
    record Pin(String name) implements ModelRequest<Message> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    @Call("model.unpin")
    record Unpin(String name) implements ModelRequest<Message> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** With no model, the alias is dropped. */
    @Call(value = "model.alias", job = true)
    record Alias(String pattern, Optional<String> model) implements ModelRequest<Message> {
        public Alias {
            Aliases.require(pattern);
        }

        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** Options that {@code options} omits are kept, unless {@code reset} returns them to the box's defaults. */
    @Call(value = "model.set", job = true)
    record Set(String name, EngineOptions options, List<Part> reset) implements ModelRequest<Message> {
        public enum Part {
            CONTEXT,
            MEMORY,
            ENGINE_OPTIONS
        }

        public EngineOptions applyTo(EngineOptions stored) {
            return new EngineOptions(
                            stored.context().filter(_ -> !reset.contains(Part.CONTEXT)),
                            reset.contains(Part.ENGINE_OPTIONS) ? List.of() : stored.more(),
                            stored.memory().filter(_ -> !reset.contains(Part.MEMORY)))
                    .changedBy(options);
        }

        @Override
        public boolean allowedFromPage() {
            return options.more().isEmpty() && !reset.contains(Part.ENGINE_OPTIONS);
        }
    }

    /** Also stops the model's download. It is not a job, since it must work on a full disk. */
    @Call("model.remove")
    record Remove(String name) implements ModelRequest<Message> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** Measures the model's batch sizes, with prompts of this length. Meanwhile no model answers. */
    @Call(value = "model.tune", job = true)
    record Tune(String name, Optional<Integer> promptTokens) implements ModelRequest<Message> {
        public static final int MIN_PROMPT = 512;
        public static final int MAX_PROMPT = 65_536;

        public Tune {
            if (promptTokens
                    .filter(tokens -> tokens < MIN_PROMPT || tokens > MAX_PROMPT)
                    .isPresent()) {
                throw new BadInput(
                        "--prompt is out of range", "give %d to %d tokens".formatted(MIN_PROMPT, MAX_PROMPT));
            }
        }
    }

    /** Reads those files of a stored model whose SHA-256 the box does not know, and keeps their hashes. */
    @Call(value = "model.hash", job = true)
    record Hash(String name) implements ModelRequest<Stored> {}

    /** Sent by the gateway: loads a model for the requests that wait for it, unless they disconnect first. */
    @Call("model.want")
    record Want(String name) implements ModelRequest<Message> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** Sent by the gateway: has the agent monitor the engines, and check at once one that returned an error. */
    @Call("model.watch")
    record Watch(Optional<String> suspect) implements ModelRequest<Message> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /**
     * Sent by the agent itself: does pending work that is recorded in files, such as adding the setup folder's model or
     * resuming an older version's download.
     */
    @Call(value = "model.catch-up", job = true)
    record CatchUp() implements ModelRequest<Message> {}
}
