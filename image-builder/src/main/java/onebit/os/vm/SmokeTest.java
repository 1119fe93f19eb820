package onebit.os.vm;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.board.Board;
import onebit.os.gguf.ProbeModel;
import onebit.os.image.DiskImage;
import org.apache.commons.io.function.IORunnable;

/** What an image must do in a VM before it counts as good. */
public final class SmokeTest {
    private static final Board BOARD = Board.BUILT_IN;
    private final Vm vm;

    private record Check(String name, IORunnable body) {}

    public SmokeTest(Vm vm) {
        this.vm = vm;
    }

    /** Runs every check until the VM itself fails; those after that are reported as not run. */
    public TestReport run(Consumer<TestReport.Case> listener) {
        var cases = new ArrayList<TestReport.Case>();
        boolean usable = true;
        for (var check : checks()) {
            var started = Instant.now();
            var outcome = usable ? TestReport.Outcome.PASSED : TestReport.Outcome.NOT_RUN;
            var detail = usable ? "" : "the VM had failed";
            try {
                if (usable) {
                    check.body().run();
                }
            } catch (IOException | UncheckedIOException | Failed e) {
                outcome = TestReport.Outcome.FAILED;
                detail = Objects.toString(e.getMessage(), e.toString());
                usable = !(e instanceof Failed);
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
        return new TestReport(cases);
    }

    /** What a pass here must not be taken to show. */
    private List<String> gpuChecks() {
        try {
            return DiskImage.read(vm.image()).engine().gpuChecks();
        } catch (IOException | BadInput _) {
            // The boot has reported an image this damaged.
            return List.of();
        }
    }

    private List<Check> checks() {
        return List.of(
                new Check("boots until /health says 200", vm::awaitHealthy),
                new Check("the probe model answers", this::answers),
                new Check("the answer streams", this::streams),
                new Check("401 without the key", this::wantsKey),
                new Check("no failed unit", this::noFailedUnit),
                new Check("the root is read-only under dm-verity", this::verityIsActive),
                new Check("the data partition is mounted", this::dataIsMounted),
                new Check("the engine runs as its own user under seccomp", this::engineIsConfined),
                new Check(BOARD.gpu().driver() + " loads", this::gpuDriverLoads),
                new Check("the %s firmware is there".formatted(BOARD.name()), this::firmwareIsThere),
                new Check("powers off cleanly", vm::powerOff));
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
        var patterns = Stream.of(BOARD.gpu(), BOARD.npu())
                .flatMap(device -> device.firmware().stream())
                .collect(joining(" "));
        expect(
                "missing files",
                "",
                vm.shell("cd /usr/lib/firmware && for f in " + patterns + "; do [ -s \"$f\" ] || echo \"$f\"; done"));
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
