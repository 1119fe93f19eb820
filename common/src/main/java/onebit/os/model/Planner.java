package onebit.os.model;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.disk.Layout;
import onebit.os.gguf.GgufHeader;
import onebit.os.profile.EngineProfile;

/** Works out how one model runs on one box. Whatever the owner's options set is left as they set it. */
public final class Planner {
    public static final int USUAL_MICRO_BATCH = 512;
    /** For a box whose memory is not known yet, and for a header that gives no context. */
    private static final long MODEST_CONTEXT = 32_768;

    private static final int USUAL_BATCH = 2048;
    private static final long MIN_CONTEXT = 2048;
    private static final long MAX_CONTEXT = 1 << 24;
    /** The engine's default number of checkpoints per slot, whatever their size. They are not in GPU memory. */
    private static final int USUAL_CHECKPOINTS = 32;

    private static final long CHECKPOINT_MEMORY = 2048 * Layout.MIB;
    private static final List<String> NO_PROJECTOR = List.of("--no-mmproj", "--no-mmproj-auto");

    private final ModelContents model;
    private final EngineOptions options;
    private final EngineProfile engine;
    private final ModelFit.Memory box;
    private final Optional<Integer> tunedBatch;
    private final EngineFlags flags;
    private final Layers layers;
    private final ModelKind kind;

    /** {@code tunedBatch} is the micro-batch size that `model tune` has kept, or is trying. */
    public Planner(
            ModelContents model,
            EngineOptions options,
            EngineProfile engine,
            ModelFit.Memory box,
            Optional<Integer> tunedBatch) {
        this.model = model;
        this.options = options;
        this.engine = engine;
        this.box = box;
        this.tunedBatch = tunedBatch;
        flags = new EngineFlags(options.more());
        layers = new Layers(model.header());
        // An older version needed --embeddings for a reranker too.
        var ofHeader = ModelKind.of(model.header());
        kind = ofHeader == ModelKind.RERANKING && !flags.has("--pooling")
                ? ofHeader
                : ModelKind.of(flags).orElse(ofHeader);
    }

    /** For `flash` and `try`: one slot and a modest context, until the box's agent has seen its memory. */
    public static ModelPlan forUnknownBox(ModelContents model, EngineOptions options, EngineProfile engine) {
        var planner =
                new Planner(model, options, engine, new ModelFit.Memory(false, 128L << 30, 0, 0), Optional.empty());
        long tokens = options.context().map(Long::valueOf).orElseGet(() -> planner.automaticContext(MODEST_CONTEXT));
        return planner.plan(tokens, 1, "flash");
    }

    public static long modestContext(GgufHeader header) {
        return header.contextLength() > 0 ? Math.min(header.contextLength(), MODEST_CONTEXT) : MODEST_CONTEXT;
    }

    /** {@code madeFor} goes into the setup file. */
    public ModelPlan plan(String madeFor) {
        long tokens = tokens();
        return plan(tokens, automaticSlots(tokens), madeFor);
    }

    /** The planner's own memory estimate, even if the owner has overridden it. */
    public MemoryEstimate estimate() {
        long tokens = tokens();
        return estimate(tokens, automaticSlots(tokens));
    }

    /** Refuses a model that the box could not hold even with no other one loaded. */
    public void requireFit() {
        var setup = plan("").setup();
        long least = options.memory().orElseGet(() -> needed(estimate(Math.min(tokens(), MIN_CONTEXT), 1)));
        ModelFit.requireMemory(model.name(), setup, least, box, engine.memory());
    }

    /** Why the micro-batch size is not free to choose; empty if it is. */
    public Optional<String> whyBatchIsFixed() {
        if (kind != ModelKind.CHAT) {
            return Optional.of("it is not a chat model");
        }
        if (flags.has(EngineFlags.MICRO_BATCH) || flags.has(EngineFlags.BATCH)) {
            return Optional.of("its options set a batch size");
        }
        return hasPictureBatch()
                ? Optional.of("this engine sets the batch size of a model that takes pictures")
                : Optional.empty();
    }

    private ModelPlan plan(long tokens, int automaticSlots, String madeFor) {
        var estimate = estimate(tokens, automaticSlots);
        var run = run(tokens, automaticSlots);
        var arguments = new ArrayList<>(kindFlags());
        arguments.addAll(batchFlags(run.microBatch()));
        arguments.addAll(draftingFlags());
        if (sees() && !hasOwnProjector()) {
            arguments.addAll(
                    List.of("--mmproj", model.pathOf(Companion.PROJECTOR).orElseThrow()));
        }
        if (automaticSlots > 1) {
            arguments.addAll(List.of("--parallel", Integer.toString(automaticSlots)));
        }
        long checkpoints = Math.max(2, CHECKPOINT_MEMORY / run.slots() / Math.max(1, estimate.checkpoint()));
        if (checkpoints < USUAL_CHECKPOINTS && !flags.has("--ctx-checkpoints", "--swa-checkpoints", "-ctxcp")) {
            arguments.addAll(List.of("--ctx-checkpoints", Long.toString(checkpoints)));
        }
        // The engine divides its context among the slots.
        arguments.addAll(options.lines(tokens * automaticSlots));
        // Not every engine knows these flags, and they have already kept the projector out.
        arguments.removeAll(NO_PROJECTOR);
        return new ModelPlan(new SetupFile(
                new ModelSetup(
                        kind, sees(), drafts(), run.context(), options.memory().orElse(needed(estimate))),
                options.lines(tokens),
                arguments,
                options.context().isEmpty() ? List.of(tokens) : List.of(),
                options.memory(),
                tunedBatch,
                madeFor));
    }

    /** The context for the options file. */
    private long tokens() {
        return options.context().map(Long::valueOf).orElseGet(() -> automaticContext(MAX_CONTEXT));
    }

    /** The largest context whose cache takes at most a quarter of the memory, and fits beside the weights. */
    private long automaticContext(long limit) {
        long trained = model.header().contextLength();
        int shares = sharesCache() ? 1 : flags.number(EngineFlags.SLOTS).orElse(1);
        long most = Math.min(limit, (trained > 0 ? Math.min(trained, limit) : MODEST_CONTEXT) * shares);
        long fitting = Math.min(most, MIN_CONTEXT);
        if (isAffordable(most, 1, 4)) {
            return most;
        }
        for (long step = MAX_CONTEXT; step >= MemoryEstimate.PADDING; step /= 2) {
            if (fitting + step < most && isAffordable(fitting + step, 1, 4)) {
                fitting += step;
            }
        }
        return fitting;
    }

    /**
     * Each slot has a cache of its own, since in a shared one a long request makes the others fail. Further slots get
     * less memory than the first, so that a small model leaves room for others.
     */
    private int automaticSlots(long tokens) {
        boolean chosen = flags.has(EngineFlags.SLOTS)
                || sharesCache()
                || options.memory().isPresent();
        int slots = chosen ? 1 : engine.models().maxSlots();
        while (slots > 1 && (tokens > MAX_CONTEXT || !isAffordable(tokens, slots, 8))) {
            slots--;
        }
        return slots;
    }

    private boolean isAffordable(long tokens, int slots, int share) {
        var estimate = estimate(tokens, slots);
        long usable = box.usable(engine.memory());
        // A batch that holds the whole context grows with it as a cache does.
        long growing = estimate.cache() + (takesWholeInput() ? estimate.compute() : 0);
        return growing <= usable / share && needed(estimate) <= usable;
    }

    private long needed(MemoryEstimate estimate) {
        return estimate.total() + engine.memory().workingMib() * Layout.MIB;
    }

    private MemoryEstimate estimate(long tokens, int automaticSlots) {
        return MemoryEstimate.of(model, run(tokens, automaticSlots));
    }

    private MemoryEstimate.Run run(long tokens, int automaticSlots) {
        int ownSlots = flags.number(EngineFlags.SLOTS).orElse(1);
        long context = sharesCache() ? tokens : Math.max(1, tokens / ownSlots);
        long microBatch = hasPictureBatch()
                ? engine.models().pictureBatch()
                : flags.number(EngineFlags.MICRO_BATCH)
                        .map(Long::valueOf)
                        .orElse(takesWholeInput() ? context : tunedBatch.orElse(USUAL_MICRO_BATCH));
        return new MemoryEstimate.Run(
                context, ownSlots * automaticSlots, sharesCache(), microBatch, sees(), drafts(), box.usesGpu(), flags);
    }

    private boolean sharesCache() {
        return flags.has("--kv-unified", "-kvu") || engine.models().slotsShareCache();
    }

    /** Whether an input must fit into one micro-batch. A decoder that pools its last token can take it in pieces. */
    private boolean takesWholeInput() {
        boolean inPieces = engine.models().embedsInPieces()
                && kind == ModelKind.EMBEDDING
                && !layers.isEncoder()
                && flags.value("--pooling")
                        .map("last"::equals)
                        .orElse(model.header().own("pooling_type", 0) == ModelKind.POOLS_LAST_TOKEN);
        return kind != ModelKind.CHAT && !inPieces;
    }

    private List<String> kindFlags() {
        var words = new ArrayList<String>();
        if (kind == ModelKind.RERANKING && !flags.has("--reranking", "--rerank")) {
            words.add("--reranking");
        }
        if (kind == ModelKind.EMBEDDING && !flags.has("--embeddings", "--embedding")) {
            words.add("--embeddings");
        }
        // With no pooling the engine gives a vector for each token, which OpenAI's API has no place for.
        if (kind == ModelKind.EMBEDDING && model.header().own("pooling_type", 0) == 0 && !flags.has("--pooling")) {
            words.addAll(List.of("--pooling", layers.isEncoder() ? "mean" : "last"));
        }
        return words;
    }

    private List<String> batchFlags(long microBatch) {
        var words = new ArrayList<String>();
        if (flags.has(EngineFlags.MICRO_BATCH) || hasPictureBatch() || microBatch == USUAL_MICRO_BATCH) {
            return words;
        }
        words.addAll(List.of("--ubatch-size", Long.toString(microBatch)));
        if (microBatch > USUAL_BATCH && !flags.has(EngineFlags.BATCH)) {
            words.addAll(List.of("--batch-size", Long.toString(microBatch)));
        }
        return words;
    }

    private boolean sees() {
        return hasOwnProjector()
                || (kind == ModelKind.CHAT
                        && model.pathOf(Companion.PROJECTOR).isPresent()
                        && !flags.has(NO_PROJECTOR.toArray(String[]::new)));
    }

    private boolean hasOwnProjector() {
        return flags.has("--mmproj", "-mm");
    }

    private boolean hasPictureBatch() {
        return sees() && engine.models().pictureBatch() > 0;
    }

    private boolean drafts() {
        if (choosesDrafting()) {
            return flags.has("--mtp") || flags.value("--spec-type").orElse("").contains("draft-mtp");
        }
        var drafting = engine.models().drafting();
        return kind == ModelKind.CHAT
                && drafting.architectures().contains(model.header().architecture())
                && (model.pathOf(Companion.MTP_HEAD).isPresent()
                        || (layers.hasMtpHead() && (box.usesGpu() || drafting.ownHeadOnCpu())));
    }

    private boolean choosesDrafting() {
        return flags.has("--spec-type", "--spec-draft-model", "--model-draft", "-md", "--mtp", "--no-mtp", "--dflash");
    }

    private List<String> draftingFlags() {
        var drafting = engine.models().drafting();
        if (choosesDrafting()) {
            return List.of();
        }
        if (!drafts()) {
            return layers.mtpCount() > 0 ? drafting.off() : List.of();
        }
        var head = model.pathOf(Companion.MTP_HEAD);
        var words = new ArrayList<>(head.isPresent() ? drafting.headFile() : drafting.ownHead());
        head.ifPresent(words::add);
        return words;
    }
}
