package onebit.os.agent.boot;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.agent.serving.LocalHttp.Answer;
import onebit.os.base.Failure;
import onebit.os.base.Json;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.function.IOSupplier;
import tools.jackson.core.JacksonException;

/** Looks whether the running version does all that the one before it did. It changes nothing that is stored. */
public record TrialChecks(Machine machine, Engines engines, HealthChecks healthChecks, IORunnable updaterCheck) {
    private static final Duration FOR_A_SERVICE = Duration.ofMinutes(2);
    private static final Duration FOR_AN_ADDRESS = Duration.ofMinutes(3);
    private static final String ALPHABET = "abcdefghijklmnopqrstuvwxyz";

    /** Stops at the first finding. The image's own checks come last, since they may need all the rest. */
    Optional<TrialFailure> run(Expectations expected) throws IOException {
        List<IOSupplier<Optional<TrialFailure>>> checks = List.of(
                () -> gpu(expected),
                () -> models(expected),
                this::ssh,
                this::updater,
                () -> address(expected),
                () -> new OwnChecks(machine, healthChecks).judge(expected.checks()));
        for (var check : checks) {
            var finding = check.get();
            if (finding.isPresent()) {
                return finding;
            }
        }
        return Optional.empty();
    }

    private Optional<TrialFailure> gpu(Expectations expected) throws IOException {
        return expected.gpu() && !Expectations.usesGpu(machine)
                ? TrialFailure.fault("it could not use the GPU")
                : Optional.empty();
    }

    // The box's own model loads as on any boot, so no client that did not ask for the probe gets its answers.
    private Optional<TrialFailure> models(Expectations expected) throws IOException {
        var own = DefaultModel.inUse(machine.root());
        var notLoaded = loading(own, () -> engines.awaitLoaded(own));
        if (own.equals(DefaultModel.PROBE)) {
            return notLoaded.isPresent() ? notLoaded : askProbe(expected);
        }
        if (notLoaded.isPresent() && expected.model()) {
            return notLoaded;
        }
        var finding = probeBeside(own, expected);
        if (finding.isEmpty()
                && expected.model()
                && !answers(() -> healthChecks.askProxy("/health").status() == 200)) {
            return TrialFailure.fault("its API did not reach the model " + own);
        }
        return finding;
    }

    private Optional<TrialFailure> probeBeside(String own, Expectations expected) throws IOException {
        if (load(DefaultModel.PROBE).isEmpty()) {
            return askAndUnloadProbe(expected);
        }
        // A model that fills the memory leaves no room even for the probe, so they take turns.
        // The trial has a deadline, so it cannot wait for a client for ever.
        machine.time().await(FOR_A_SERVICE, () -> !engines.isBusy());
        engines.unload(own);
        var finding = load(DefaultModel.PROBE);
        if (finding.isEmpty()) {
            finding = askAndUnloadProbe(expected);
        }
        return finding.isPresent() ? finding : load(own).filter(_ -> expected.model());
    }

    private Optional<TrialFailure> load(String model) throws IOException {
        return loading(model, () -> engines.load(model, Optional.empty()));
    }

    private static Optional<TrialFailure> loading(String model, IORunnable load) throws IOException {
        try {
            load.run();
            return Optional.empty();
        } catch (Engines.NotLoaded e) {
            var what = model.equals(DefaultModel.PROBE)
                    ? "its engine did not start"
                    : "it could not load the model " + model;
            return TrialFailure.fault(what + ": " + lastLine(e));
        }
    }

    private Optional<TrialFailure> askAndUnloadProbe(Expectations expected) throws IOException {
        try {
            return askProbe(expected);
        } finally {
            engines.unload(DefaultModel.PROBE);
        }
    }

    // The probe answers a letter with the rest of the alphabet.
    private Optional<TrialFailure> askProbe(Expectations expected) throws IOException {
        int letter = ThreadLocalRandom.current().nextInt(ALPHABET.length() - 5);
        var question = """
                {"model":"probe","messages":[{"role":"user","content":"%c"}],"temperature":0,"max_tokens":32}""".formatted(ALPHABET.charAt(letter));
        if (expected.proxy() && !answers(() -> healthChecks.askProxy("/health").status() != 0)) {
            return TrialFailure.fault("its proxy did not start");
        }
        var answer = new AtomicReference<>(Answer.NONE);
        answers(() -> {
            // If the key or the proxy was already broken before the update, bypass them: this version is not at fault.
            answer.set(
                    expected.proxy() && expected.key()
                            ? healthChecks.chat(question)
                            : healthChecks.chatWithProbe(question));
            return requireNonNull(answer.get()).status() != 503;
        });
        return judge(requireNonNull(answer.get()), ALPHABET.substring(letter + 1));
    }

    private static Optional<TrialFailure> judge(Answer answer, String right) {
        if (answer.status() != 200) {
            return TrialFailure.fault(
                    answer.status() == 0
                            ? "its engine did not answer the probe"
                            : "its API answered the probe with status " + answer.status());
        }
        return contentOf(answer).equals(right)
                ? Optional.empty()
                : TrialFailure.fault("its engine answered the probe wrongly");
    }

    private static String contentOf(Answer answer) {
        try {
            return Json.MAPPER
                    .readTree(answer.body())
                    .at("/choices/0/message/content")
                    .asString("");
        } catch (JacksonException _) {
            return "";
        }
    }

    private Optional<TrialFailure> ssh() throws IOException {
        return answers(healthChecks::sshAnswers)
                ? Optional.empty()
                : TrialFailure.fault("its SSH server did not start");
    }

    // A box could never move on from a version whose updater is broken.
    private Optional<TrialFailure> updater() {
        try {
            updaterCheck.run();
            return Optional.empty();
        } catch (IOException | Failure e) {
            return TrialFailure.fault("its updater does not work: " + lastLine(e));
        }
    }

    private Optional<TrialFailure> address(Expectations expected) throws IOException {
        return expected.address() && !machine.time().await(FOR_AN_ADDRESS, healthChecks::hasAddress)
                ? Optional.of(new TrialFailure("it got no network address", false))
                : Optional.empty();
    }

    private boolean answers(IOSupplier<Boolean> condition) throws IOException {
        return machine.time().await(FOR_A_SERVICE, condition);
    }

    static String lastLine(Exception e) {
        return String.valueOf(e.getMessage()).strip().lines().reduce("", (_, last) -> last.strip());
    }
}
