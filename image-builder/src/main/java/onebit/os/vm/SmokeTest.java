package onebit.os.vm;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import onebit.os.base.BadInput;
import onebit.os.base.Cause;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.board.Board;
import onebit.os.gguf.ProbeModel;
import onebit.os.image.DiskImage;
import onebit.os.profile.OwnCheck;
import onebit.os.status.UnitRestarts;
import onebit.os.tree.Globs;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.function.IOSupplier;

/** What an image must do in a VM before it counts as good. */
public final class SmokeTest {
    private static final Board BOARD = Board.BUILT_IN;
    private static final Duration FOR_ANOTHER_RESTART = Duration.ofSeconds(30);

    private final Vm vm;

    /** The body returns its output. {@code obstacle} says why it cannot run in a VM. */
    private record Check(String name, Optional<String> obstacle, IOSupplier<String> body) {
        Check(String name, IORunnable body) {
            this(name, Optional.empty(), () -> {
                body.run();
                return "";
            });
        }
    }

    public SmokeTest(Vm vm) {
        this.vm = vm;
    }

    /** Runs every check until the VM itself fails; those after that are reported as not run. */
    public TestReport run(Consumer<TestReport.Case> listener) {
        var cases = new ArrayList<TestReport.Case>();
        boolean usable = true;
        var causes = new ArrayList<Cause>();
        for (var check : checks()) {
            var started = Instant.now();
            var obstacle = usable ? check.obstacle() : Optional.of("the VM had failed");
            var outcome = obstacle.isEmpty() ? TestReport.Outcome.PASSED : TestReport.Outcome.NOT_RUN;
            var detail = obstacle.orElse("");
            try {
                if (obstacle.isEmpty()) {
                    detail = check.body().get();
                }
            } catch (IOException | UncheckedIOException | Failed e) {
                outcome = TestReport.Outcome.FAILED;
                detail = Objects.toString(e.getMessage(), e.toString());
                usable = !(e instanceof Failed);
                causes.add(causeOf(e));
            }
            cases.add(new TestReport.Case(check.name(), outcome, detail, Duration.between(started, Instant.now())));
            listener.accept(cases.getLast());
        }
        for (var name : gpuChecks()) {
            cases.add(new TestReport.Case(
                    name,
                    TestReport.Outcome.NOT_RUN,
                    "a VM has no GPU; the engine was asked for the CPU",
                    Duration.ZERO));
            listener.accept(cases.getLast());
        }
        return new TestReport(cases, causes.isEmpty() ? Cause.UNKNOWN : causes.getFirst());
    }

    /**
     * Only a failure of the VM itself can be blamed on the host. Any other may quote the guest, where a full disk or a
     * closed port means a failed test.
     */
    public static Cause causeOf(Exception thrown) {
        var cause = thrown instanceof Failed ? Failure.causeOf(thrown) : Cause.UNKNOWN;
        return cause == Cause.UNKNOWN || cause == Cause.NETWORK ? Cause.TEST_FAILED : cause;
    }

    /** The checks that need a GPU. They are reported as not run, so that a pass here does not imply them. */
    private List<String> gpuChecks() {
        try {
            return DiskImage.read(vm.image()).engine().gpuChecks();
        } catch (IOException | BadInput _) {
            // The boot check has already reported an image that is this damaged.
            return List.of();
        }
    }

    private List<Check> checks() {
        var checks = new ArrayList<>(List.of(
                new Check("boots until /health says 200", vm::awaitHealthy),
                new Check("the probe model answers", this::answers),
                new Check("the answer streams", this::streams),
                new Check("401 without the key", this::wantsKey),
                new Check("no failed unit", this::noFailedUnit),
                new Check("the root is read-only under dm-verity", this::verityIsActive),
                new Check("the data partition is mounted", this::dataIsMounted),
                new Check("the engine runs as its own user under seccomp", this::engineIsConfined),
                new Check(BOARD.gpu().driver() + " loads", this::gpuDriverLoads),
                new Check("the %s firmware is there".formatted(BOARD.name()), this::firmwareIsThere)));
        checks.addAll(ownChecks());
        // Late, so that a unit has had time to end.
        checks.add(new Check("no unit keeps restarting", this::noRestartLoop));
        checks.add(new Check("powers off cleanly", vm::powerOff));
        return checks;
    }

    private List<Check> ownChecks() {
        var own = new OwnChecksInVm(vm);
        try {
            return own.list().stream()
                    .map(check -> new Check("checks.d/" + check.name(), obstacleTo(check), () -> own.run(check)))
                    .toList();
        } catch (IOException | BadInput e) {
            return List.of(new Check("checks.d", () -> {
                throw new IOException("cannot read the image's checks: " + e.getMessage(), e);
            }));
        }
    }

    private static Optional<String> obstacleTo(OwnCheck check) {
        return check.needs().stream().findFirst().map(need -> switch (need) {
            case HARDWARE -> "it needs real hardware";
            case NETWORK -> "it needs a network, and the test's VM has none";
        });
    }

    // One restart is no loop: a unit may end once because it started before something else was ready.
    private void noRestartLoop() throws IOException {
        if (restarting(1).isEmpty()) {
            return;
        }
        Task.sleep(FOR_ANOTHER_RESTART);
        var units = restarting(2);
        if (!units.isEmpty()) {
            throw new IOException("systemd keeps restarting " + String.join(", ", units));
        }
    }

    /** The units that have been restarted this often. A restart that is still to come counts too. */
    private Set<String> restarting(int times) throws IOException {
        var output = vm.shell(Text.shellWords(UnitRestarts.COMMAND)
                + "; systemctl list-units --state=auto-restart --plain --no-legend | cut -d ' ' -f 1");
        var restarts = UnitRestarts.parse(output);
        restarts.values().removeIf(count -> count < times);
        return restarts.keySet();
    }

    private void answers() throws IOException {
        char letter = ProbeModel.randomLetter();
        expect(
                "the answer to " + letter,
                ProbeModel.answerAfter(letter),
                vm.watching("an answer", () -> vm.api().ask("" + letter)));
    }

    private void streams() throws IOException {
        char letter = ProbeModel.randomLetter();
        var pieces = vm.watching("a streamed answer", () -> {
            var received = new ArrayList<String>();
            vm.api().stream("" + letter, received::add);
            return received;
        });
        expect("the answer to " + letter, ProbeModel.answerAfter(letter), String.join("", pieces));
        expect("an answer in several pieces", true, pieces.size() > 1);
    }

    private void wantsKey() throws IOException {
        for (var header :
                List.of(Optional.<String>empty(), Optional.of("Bearer "), Optional.of("Bearer " + UUID.randomUUID()))) {
            int status = vm.watching("the proxy", () -> vm.api().status("/v1/models", header));
            expect("the status with " + (header.isEmpty() ? "no key" : "a wrong key"), 401, status);
        }
    }

    private void noFailedUnit() throws IOException {
        var state = vm.shell("systemctl is-system-running --wait; systemctl --failed --plain --no-legend");
        vm.requireRunning();
        expect("systemd's state", "running", state);
    }

    private void verityIsActive() throws IOException {
        var found = vm.shell(
                "findmnt -n -r -o FSTYPE,VFS-OPTIONS / && dmsetup status -j $(mountpoint -d / | sed 's/:/ -m /')");
        expectMatch("the root", "(?s)erofs ro\\b.*\\bverity V\\b.*", found);
    }

    private void dataIsMounted() throws IOException {
        expectMatch("/var", "ext4 data rw\\b.*", vm.shell("findmnt -n -r -o FSTYPE,PARTLABEL,VFS-OPTIONS /var"));
    }

    private void engineIsConfined() throws IOException {
        // In an image with no gateway, the second unit is the engine.
        var found = vm.shell("pid=$(systemctl show -P MainPID '1bit-serve@*' | grep -m 1 '^[1-9]'"
                + " || systemctl show -P MainPID 1bit-serve.service) && "
                + "echo $(stat -c %U /proc/$pid; grep -E '^(CapEff|NoNewPrivs|Seccomp):' /proc/$pid/status)");
        expect("the engine's process", "onebit CapEff: 0000000000000000 NoNewPrivs: 1 Seccomp: 2", found);
    }

    private void gpuDriverLoads() throws IOException {
        var driver = BOARD.gpu().driver();
        expect(
                driver + "'s state",
                "live",
                vm.shell("modprobe %1$s && cat /sys/module/%1$s/initstate".formatted(driver)));
    }

    private void firmwareIsThere() throws IOException {
        var blacklist = vm.shell("modprobe --showconfig | sed -n 's/^blacklist //p'")
                .lines()
                .toList();
        for (var device : List.of(BOARD.gpu(), BOARD.npu())) {
            if (!blacklist.contains(device.driver())) {
                // A driver lists the files of every chip that it knows.
                var asked = vm.shell("modinfo --field=firmware " + device.driver())
                        .lines()
                        .filter(new Globs(device.chipFirmware())::matches)
                        .toList();
                expect(device.driver() + " asks for firmware of this chip", true, !asked.isEmpty());
                expect(
                        "missing files that %s asks for".formatted(device.driver()),
                        "",
                        vm.shell("cd /usr/lib/firmware && for f in %s; do [ -s \"$f\" ] || echo \"$f\"; done"
                                .formatted(Text.shellWords(asked))));
            }
        }
    }

    private static void expect(String what, Object expected, Object found) throws IOException {
        if (!expected.equals(found)) {
            throw new IOException("%s: expected '%s', found '%s'".formatted(what, expected, found));
        }
    }

    private static void expectMatch(String what, String pattern, String found) throws IOException {
        if (!found.matches(pattern)) {
            throw new IOException("%s: expected a match for '%s', found '%s'".formatted(what, pattern, found));
        }
    }
}
