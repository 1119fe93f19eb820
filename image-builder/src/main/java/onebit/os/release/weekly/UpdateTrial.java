package onebit.os.release.weekly;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import onebit.os.api.BootRequest;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Progress;
import onebit.os.box.Box;
import onebit.os.box.Updates;
import onebit.os.gguf.ProbeModel;
import onebit.os.image.DiskImage;
import onebit.os.release.SignedRelease;
import onebit.os.sandbox.Toolbox;
import onebit.os.store.Store;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;

/** Takes a VM from the current stable release to a new one, on to a throwaway successor, and back. */
public record UpdateTrial(Store store, Toolbox tools, Path serialLog) {
    /** {@code start} is the stable release's disk, or the new one's when there is no stable release. */
    public void run(Path start, SignedRelease release, SignedRelease successor) throws IOException {
        var first = DiskImage.read(start).manifest().version();
        try (var vm = Vm.boot(store, tools, VmSpec.of(start, serialLog))) {
            expect(vm, first);
            for (var next : first.equals(release.name().version()) ? List.of(successor) : List.of(release, successor)) {
                install(vm, next);
                vm.awaitRestart();
                expect(vm, next.name().version());
            }
            // The successor is always of this program's making, so it has an agent even where stable has none.
            try (var box = boxIn(vm)) {
                Progress.step(box.call(new BootRequest.RollBack()).text());
            }
            vm.awaitRestart();
            expect(vm, release.name().version());
        } catch (Failure | IOException e) {
            throw new Failed("the update test failed: " + e.getMessage(), "see the whole serial log, " + serialLog, e);
        }
    }

    private static void install(Vm vm, SignedRelease release) throws IOException {
        try (var box = boxIn(vm)) {
            var updates = new Updates(box);
            Progress.step(updates.push(Updates.Release.in(release.folder())).text());
            if (updates.restart().isEmpty()) {
                throw new IOException(release.name() + " was not installed");
            }
        }
    }

    private static Box boxIn(Vm vm) {
        return new Box("vm", Optional.of(vm.ssh().config()));
    }

    /** The boot is over only when a new version has passed its trial. */
    private static void expect(Vm vm, String version) throws IOException {
        vm.awaitHealthy();
        var state = vm.shell("echo $(systemctl is-system-running --wait; . /etc/os-release; echo $IMAGE_VERSION)");
        if (!state.equals("running " + version)) {
            throw new IOException("expected version %s to be running, and found: %s".formatted(version, state));
        }
        vm.awaitHealthy();
        char letter = ProbeModel.randomLetter();
        var answer = vm.watching("an answer", () -> vm.api().ask("" + letter));
        if (!answer.equals(ProbeModel.answerAfter(letter))) {
            throw new IOException("version %s answered '%s' to '%s'".formatted(version, answer, letter));
        }
        Progress.step("ok       version %s runs and answers".formatted(version));
    }
}
