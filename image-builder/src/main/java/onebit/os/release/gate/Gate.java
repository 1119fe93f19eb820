package onebit.os.release.gate;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import onebit.os.base.IoErrors;
import onebit.os.base.Malformed;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import org.apache.commons.io.function.IOSupplier;

/** The hardware gate: what an image's engine must do on the real GPU before its release can be stable. */
public final class Gate {
    private static final List<String> MODEL_CHECKS =
            List.of("kat", "needle", "repeat", "nan", "kld", "placement", "bench");

    private static final String LONG = "long";

    private final GateShell shell;
    private final GateSettings settings;
    private final List<Row> rows = new ArrayList<>();

    public Gate(GateShell shell, GateSettings settings) {
        this.shell = shell;
        this.settings = settings;
    }

    public GateReport run() throws IOException {
        var started = Instant.now();
        var subject = shell.subject();
        var before = shell.kernelLog();
        boolean onGpu = shell.usesGpu();
        check(
                "gpu",
                () -> Row.Finding.judged(
                        onGpu, onGpu ? "amdgpu drives it" : "no GPU is in use; the other rows ran on the CPU"));
        check(
                "ops",
                () -> shell.run("tool test-backend-ops -b "
                                + Text.shellWord(shell.engine().device()))
                        .ops());
        if (settings.models().isEmpty()) {
            check("models", () -> Row.Finding.notRun("the settings name no model"));
        }
        for (var model : settings.models()) {
            checkModel(model);
        }
        if (rows.stream().noneMatch(row -> row.check().startsWith(LONG + " "))) {
            check(LONG, () -> Row.Finding.notRun("it needs a model with a context of 32,000 tokens or more"));
        }
        var after = orUnknown(shell::kernelLog);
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
                shell.isLocal(),
                started.truncatedTo(ChronoUnit.SECONDS).toString(),
                Duration.between(started, Instant.now()).toSeconds(),
                orUnknown(() -> shell.run("temperature")).text(),
                readable ? Long.toString(timeouts) : "unknown",
                List.copyOf(rows));
    }

    private void checkModel(GateSettings.Model model) throws IOException {
        var name = " " + model.name();
        var fault = settings.checksums().faultOf(model.file());
        if (fault.isPresent()) {
            MODEL_CHECKS.forEach(check -> check(check + name, () -> Row.Finding.notRun(fault.orElseThrow())));
            return;
        }
        ModelUnderTest tested;
        try {
            tested = ModelUnderTest.of(shell, model);
        } catch (Malformed e) {
            check("model" + name, () -> Row.Finding.failed(IoErrors.reason(e)));
            return;
        }
        var answers = new Answers(tested.client(), baseReplies(model));
        check("kat" + name, () -> {
            tested.startEngine();
            return answers.known();
        });
        check("needle" + name, answers::needle);
        if (tested.fitsLongPrompt()) {
            check(LONG + name, answers::longPrompt);
        }
        check("repeat" + name, answers::identical);
        check("nan" + name, () -> answers.finite(tested.stopEngine()));
        check("kld" + name, () -> divergence(model, tested));
        check("placement" + name, tested::placement);
        check("bench" + name, tested::speed);
    }

    /** Empty for a base that has only llama-perplexity's logits. Every wrong answer then fails. */
    private Map<String, String> baseReplies(GateSettings.Model model) throws IOException {
        var file = model.base().map(BaseReplies::beside).filter(Files::exists);
        if (file.isEmpty()) {
            return Map.of();
        }
        var fault = settings.checksums().faultOf(file.orElseThrow());
        if (fault.isPresent()) {
            check("base " + model.name(), () -> Row.Finding.notRun(fault.orElseThrow()));
            return Map.of();
        }
        var stored = BaseReplies.read(file.orElseThrow());
        check("base " + model.name(), () -> new Row.Finding(Row.Result.REC, "replies of " + stored.madeWith()));
        return stored.replies();
    }

    private Row.Finding divergence(GateSettings.Model model, ModelUnderTest tested) throws IOException {
        if (model.base().isEmpty()) {
            return Row.Finding.notRun("the settings name no base");
        }
        var base = model.base().orElseThrow();
        var fault = settings.checksums().faultOf(base);
        return fault.isPresent() ? Row.Finding.notRun(fault.orElseThrow()) : tested.divergence(shell.word(base));
    }

    private void check(String name, IOSupplier<Row.Finding> check) {
        var started = Instant.now();
        Row.Finding found;
        try {
            found = check.get();
        } catch (EngineClient.TooLong e) {
            found = Row.Finding.notRun(IoErrors.reason(e));
        } catch (IOException e) {
            found = Row.Finding.failed(IoErrors.reason(e));
        }
        rows.add(new Row(
                name, found.result(), Duration.between(started, Instant.now()).toSeconds(), found.detail()));
        Progress.step("%-4s %s".formatted(found.result(), name));
    }

    /** A GPU fault can take the box down, and the rows so far must still be reported. */
    static ToolOutput orUnknown(IOSupplier<ToolOutput> question) {
        try {
            return question.get();
        } catch (IOException _) {
            return new ToolOutput(1, "unknown");
        }
    }
}
