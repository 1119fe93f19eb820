package onebit.os.agent.models;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import onebit.os.agent.calls.Context;
import onebit.os.agent.loading.Loader;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.EngineAddress;
import onebit.os.agent.tuning.BatchContest;
import onebit.os.agent.tuning.PromptTimer;
import onebit.os.agent.tuning.Sample;
import onebit.os.api.Message;
import onebit.os.api.ModelRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.IoErrors;
import onebit.os.base.Text;
import onebit.os.model.ModelPlan;
import onebit.os.model.Planner;

/** `model tune`. The model runs in its own unit, as it does for clients, so the figures are those that clients get. */
record Tuning(Machine machine, Engines engines, Loader loader, ModelChanges changes, Setups setups) {
    private static final int USUAL_PROMPT = 8192;

    Message tune(ModelRequest.Tune request, Context context) throws IOException {
        // Do not resume: the tuning itself may have caused the crash, and nobody is waiting for the result.
        if (context.isResumed()) {
            throw new Failed("the tuning of %s was interrupted".formatted(request.name()), "run `model tune` again");
        }
        changes.awaitVerdict(context);
        return changes.locked(context, () -> new Message(tune(request.name(), request.promptTokens(), context)));
    }

    private String tune(String name, Optional<Integer> wanted, Context context) throws IOException {
        var model = setups.contents(name);
        var options = setups.optionsOf(name);
        var tuned = setups.tunedBatch(name);
        var obstacle = setups.planner(model, options, tuned).whyBatchIsFixed();
        if (obstacle.isPresent()) {
            throw new BadInput(
                    "%s cannot be tuned: %s".formatted(name, obstacle.orElseThrow()),
                    "tune a chat model whose batch size is left to the box");
        }
        int present = tuned.orElse(Planner.USUAL_MICRO_BATCH);
        var inForce = setups.fitting(model, options, tuned);
        int prompt = promptTokens(name, wanted, inForce.setup().context());
        var plans = new TreeMap<Integer, ModelPlan>();
        plans.put(present, inForce);
        for (int size : BatchContest.SIZES) {
            if (size <= prompt && size != present) {
                var plan = setups.plan(model, options, Optional.of(size));
                if (plan.setup().context() >= inForce.setup().context() && changes.hasRoomFor(name, plan)) {
                    plans.put(size, plan);
                } else {
                    context.step("leaving out a batch of %d, for which the memory is too small".formatted(size));
                }
            }
        }
        var contest = loader.alone(name, context, () -> {
            var result = compare(name, present, plans, prompt, context);
            if (result.winner() != present) {
                try (var staged = setups.stage(name, planFor(result.winner(), plans))) {
                    staged.commit();
                }
            }
            return result;
        });
        return "%s\n%s %s a batch of %d."
                .formatted(
                        contest.table().stripTrailing(),
                        name,
                        contest.winner() == present ? "keeps" : "now has",
                        contest.winner());
    }

    private static int promptTokens(String name, Optional<Integer> wanted, long context) {
        long room = context - 2 * PromptTimer.ANSWER_TOKENS;
        int tokens = wanted.orElse(Math.clamp(room, ModelRequest.Tune.MIN_PROMPT, USUAL_PROMPT));
        if (tokens > room) {
            throw new BadInput(
                    "%s has a context of %d, too small for a prompt of %d and its answer"
                            .formatted(name, context, tokens),
                    wanted.isPresent() ? "give a shorter --prompt" : "give it a larger --context with `model set`");
        }
        return tokens;
    }

    private BatchContest compare(
            String name, int present, SortedMap<Integer, ModelPlan> plans, int prompt, Context context) {
        var run = new AtomicInteger();
        try {
            return BatchContest.run(present, List.copyOf(plans.keySet()), size -> {
                context.step("run %d of %d: %d tokens in batches of %d"
                        .formatted(run.incrementAndGet(), plans.size() * BatchContest.ROUNDS, prompt, size));
                return measure(name, planFor(size, plans), prompt, size);
            });
        } catch (IOException e) {
            throw new Failed(
                    "%s could not be measured with its present batch size:%s"
                            .formatted(name, Text.tail(IoErrors.reason(e), 8)),
                    "nothing was changed; `1bit-os box HOST logs -u 1bit-serve` says more",
                    e);
        }
    }

    // The batch size is fixed when an engine starts.
    private Sample measure(String name, ModelPlan plan, int prompt, int size) throws IOException {
        try {
            engines.load(name, Optional.of(plan.arguments()));
            var address = EngineAddress.of(machine.root(), name).orElseThrow(() -> new IOException("the engine ended"));
            return new PromptTimer(address).measure(prompt, size);
        } finally {
            engines.unload(name);
        }
    }

    private static ModelPlan planFor(int size, SortedMap<Integer, ModelPlan> plans) {
        return Optional.ofNullable(plans.get(size)).orElseThrow();
    }
}
