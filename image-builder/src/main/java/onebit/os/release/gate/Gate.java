package onebit.os.release.gate;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.IoErrors;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import org.apache.commons.io.function.IOSupplier;

/** The hardware gate: what an image's engine must do on the real GPU before its release can be stable. */
public final class Gate {
    private static final List<String> MODEL_CHECKS =
            List.of("kat", "needle", "repeat", "nan", "kld", "placement", "bench");

    private static final int MAX_PERPLEXITY_RUNS = 20;

    private final Bench bench;
    private final GateSettings settings;
    private final List<Row> rows = new ArrayList<>();

    public Gate(Bench bench, GateSettings settings) {
        this.bench = bench;
        this.settings = settings;
    }

    public GateReport run() throws IOException {
        var started = Instant.now();
        var subject = bench.subject();
        var before = bench.kernelLog();
        boolean onGpu = bench.run("[ \"$device\" = gpu ]").status() == 0;
        check(
                "gpu",
                () -> Row.Finding.judged(
                        onGpu, onGpu ? "amdgpu drives it" : "no GPU is in use; the other rows ran on the CPU"));
        check(
                "ops",
                () -> bench.run("tool test-backend-ops -b "
                                + Text.shellWord(bench.engine().device()))
                        .ops());
        if (settings.models().isEmpty()) {
            check("models", () -> Row.Finding.notRun("the settings name no model"));
        }
        for (var model : settings.models()) {
            checkModel(model);
        }
        var after = orUnknown(bench::kernelLog);
        long timeouts = after.ringTimeouts() - before.ringTimeouts();
        boolean readable = before.status() == 0 && after.status() == 0;
        check(
                "ring timeouts",
                () -> readable
                        ? Row.Finding.judged(timeouts == 0, timeouts + " in the kernel's log")
                        : Row.Finding.notRun(
                                "cannot read the kernel's log; on a host, join the group adm or systemd-journal"));
        return new GateReport(
                subject,
                bench.isLocal(),
                started.truncatedTo(ChronoUnit.SECONDS).toString(),
                Duration.between(started, Instant.now()).toSeconds(),
                orUnknown(() -> bench.run("temperature")).text(),
                readable ? Long.toString(timeouts) : "unknown",
                List.copyOf(rows));
    }

    private void checkModel(GateSettings.Model model) throws IOException {
        var name = " " + model.name();
        var fault = settings.faultOf(model.file());
        if (fault.isPresent()) {
            MODEL_CHECKS.forEach(check -> check(check + name, () -> Row.Finding.notRun(fault.orElseThrow())));
            return;
        }
        var file = bench.word(model.file());
        var answers = new Answers(
                request -> bench.run("ask " + Text.shellWord(request)).text());
        check("kat" + name, () -> {
            var start = bench.run("start_engine " + file);
            return start.status() == 0
                    ? answers.known()
                    : Row.Finding.failed("the engine did not start:" + Text.tail(start.text(), 4));
        });
        check("needle" + name, answers::needle);
        check("repeat" + name, answers::identical);
        check("nan" + name, () -> answers.finite(bench.run("stop_engine; cat \"$log\"")));
        check("kld" + name, () -> divergence(model, file));
        check(
                "placement" + name,
                () -> bench.run("(export GGML_SCHED_DEBUG=2; tool llama-bench -m %s -p 64 -n 2 -r 1 -v)"
                                .formatted(file))
                        .placement(bench.engine().device()));
        check(
                "bench" + name,
                () -> bench.run("tool llama-bench -m %s -p 512 -n 128 -r 3 -o jsonl".formatted(file))
                        .speed(bench.run("echo \"power mode $(power_mode), Tctl $(temperature)\"")
                                .text()));
    }

    private Row.Finding divergence(GateSettings.Model model, String file) throws IOException {
        if (model.base().isEmpty()) {
            return Row.Finding.notRun("the settings name no base");
        }
        var base = model.base().orElseThrow();
        var fault = settings.faultOf(base);
        if (fault.isPresent()) {
            return Row.Finding.notRun(fault.orElseThrow());
        }
        // With the default batch, four sequences would run at once, which HRX cannot do.
        var command = "tool llama-perplexity -m %s -c 512 -b 512 -ub 512 --kl-divergence-base %s --kl-divergence"
                .formatted(file, bench.word(base));
        var output = bench.run(command);
        for (int run = 1; output.isCutShort() && run < MAX_PERPLEXITY_RUNS; run++) {
            output = bench.run(command);
        }
        return output.divergence();
    }

    private void check(String name, IOSupplier<Row.Finding> check) {
        var started = Instant.now();
        Row.Finding found;
        try {
            found = check.get();
        } catch (IOException e) {
            found = Row.Finding.failed(IoErrors.reason(e));
        }
        rows.add(new Row(
                name, found.result(), Duration.between(started, Instant.now()).toSeconds(), found.detail()));
        Progress.step("%-4s %s".formatted(found.result(), name));
    }

    /** A GPU fault can take the box down, and the rows so far must still be reported. */
    private static ToolOutput orUnknown(IOSupplier<ToolOutput> question) {
        try {
            return question.get();
        } catch (IOException _) {
            return new ToolOutput(1, "unknown");
        }
    }
}
