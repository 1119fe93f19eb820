package onebit.os.release.gate;

import java.io.IOException;
import java.util.Map;
import onebit.os.base.Text;
import onebit.os.model.Planner;

/**
 * One of the gate's models in the image under test. The gate and the making of a base run it in just the same way.
 *
 * @param word its file, quoted for the {@link GateShell}
 * @param context the context size that a box gives it by default
 */
record ModelUnderTest(GateShell shell, String word, long context) {
    private static final int MAX_PERPLEXITY_RUNS = 20;

    static ModelUnderTest of(GateShell shell, GateSettings.Model model) throws IOException {
        return new ModelUnderTest(shell, shell.word(model.file()), Planner.modestContext(model.header()));
    }

    /** llama-server never goes past the context that a model was trained for. */
    boolean fitsLongPrompt() {
        return context >= EngineClient.LONG_PROMPT_TOKENS + 2000;
    }

    void startEngine() throws IOException {
        var flags = shell.engine().options();
        var start = shell.run("start_engine %s %s %s %d".formatted(flags.model(), word, flags.context(), context));
        if (start.status() != 0) {
            throw new IOException("the engine did not start:" + Text.tail(start.text(), 4));
        }
    }

    EngineClient client() {
        return new EngineClient((path, body) ->
                shell.run("post %s %s".formatted(path, Text.shellWord(body))).text());
    }

    /** Returns all that it logged. */
    ToolOutput stopEngine() throws IOException {
        return shell.run("stop_engine; cat \"$log\"");
    }

    /** {@code text} and {@code base} are paths, already quoted for the {@link GateShell}. */
    ToolOutput storeLogits(String text, String base) throws IOException {
        return perplexity("-f %s --chunks 8 --kl-divergence-base %s".formatted(text, base));
    }

    Row.Finding divergence(String base) throws IOException {
        var options = "--kl-divergence --kl-divergence-base " + base;
        var output = perplexity(options);
        for (int run = 1; output.isCutShort() && run < MAX_PERPLEXITY_RUNS; run++) {
            output = perplexity(options);
        }
        return output.divergence();
    }

    Row.Finding placement() throws IOException {
        return shell.run("(export GGML_SCHED_DEBUG=2; tool llama-bench -m %s -p 64 -n 2 -r 1 -v)".formatted(word))
                .placement(shell.engine().device());
    }

    Row.Finding speed() throws IOException {
        return llamaBench(3)
                .speed(shell.run("echo \"power mode $(power_mode), Tctl $(temperature)\"")
                        .text());
    }

    /** Tokens per second of pp512 and tg128. */
    Map<String, Double> timeOnce() throws IOException {
        var output = llamaBench(1);
        var finding = output.speed("");
        if (finding.result() != Row.Result.REC) {
            throw new IOException("llama-bench: " + finding.detail());
        }
        return output.rates();
    }

    private ToolOutput llamaBench(int repeats) throws IOException {
        return shell.run("tool llama-bench -m %s -p 512 -n 128 -r %d -o jsonl".formatted(word, repeats));
    }

    // With the default batch, four sequences would run at once, which HRX cannot do.
    private ToolOutput perplexity(String options) throws IOException {
        return shell.run("tool llama-perplexity -m %s -c 512 -b 512 -ub 512 %s".formatted(word, options));
    }
}
