package onebit.os.release.gate;

import java.io.IOException;
import java.util.List;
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
    private static final String PROMPT_SPEED = "pp512";
    private static final String GENERATION_SPEED = "tg128";
    static final List<String> SPEED_TESTS = List.of(PROMPT_SPEED, GENERATION_SPEED);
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
        return llamaBench(SPEED_TESTS, 3)
                .speed(
                        SPEED_TESTS,
                        shell.run("echo \"power mode $(power_mode), Tctl $(temperature)\"")
                                .text());
    }

    /** Tokens per second of each of these speed tests. */
    Map<String, Double> timeOnce(List<String> tests) throws IOException {
        var output = llamaBench(tests, 1);
        var finding = output.speed(tests, "");
        if (finding.result() != Row.Result.REC) {
            throw new IOException("llama-bench: " + finding.detail());
        }
        var rates = output.rates();
        rates.keySet().retainAll(tests);
        return rates;
    }

    // llama-bench leaves out a test of no tokens.
    private ToolOutput llamaBench(List<String> tests, int repeats) throws IOException {
        return shell.run("tool llama-bench -m %s -p %d -n %d -r %d -o jsonl"
                .formatted(
                        word,
                        tests.contains(PROMPT_SPEED) ? 512 : 0,
                        tests.contains(GENERATION_SPEED) ? 128 : 0,
                        repeats));
    }

    // With the default batch, four sequences would run at once, which HRX cannot do.
    private ToolOutput perplexity(String options) throws IOException {
        return shell.run("tool llama-perplexity -m %s -c 512 -b 512 -ub 512 %s".formatted(word, options));
    }
}
