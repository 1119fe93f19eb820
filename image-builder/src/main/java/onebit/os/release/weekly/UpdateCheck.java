package onebit.os.release.weekly;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import onebit.os.api.BootRequest;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Progress;
import onebit.os.box.Box;
import onebit.os.box.Updates;
import onebit.os.gguf.ProbeModel;
import onebit.os.keys.SigningKeys;
import onebit.os.release.SignedRelease;
import onebit.os.release.guard.StepFailure;
import onebit.os.sandbox.Toolbox;
import onebit.os.store.Store;
import onebit.os.vm.SmokeTest;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import org.apache.commons.io.function.IORunnable;

/**
 * Takes a VM from the stable release to a new one, on to a throwaway successor, and back. Only the new release is
 * judged, since it may be the fix for a broken stable one.
 */
public record UpdateCheck(Store store, Toolbox tools, SigningKeys keys, Path serialLog) {
    /** {@code disk} is the new release's, for when there is no stable one to start from. */
    public void run(Optional<Path> stable, Path disk, SignedRelease release, SignedRelease successor)
            throws IOException {

        var version = release.name().version();
        try (var vm = start(stable, disk)) {
            if (!vm.image().equals(disk)) {
                stage("from the stable release to version " + version, () -> {
                    push(vm, release);
                    vm.awaitRestart();
                });
            }
            vm.stopAtFaults();
            stage("in version " + version, () -> expect(vm, version));
            stage("as version %s took its successor".formatted(version), () -> {
                if (!new ChannelInVm(vm, keys).deliver(successor)) {
                    Progress.remark("The update from a channel did not run, since the image has no update address.");
                    push(vm, successor);
                }
                vm.awaitRestart();
                expect(vm, successor.name().version());
            });
            stage("in the rollback to version " + version, () -> {
                try (var box = boxIn(vm)) {
                    Progress.step(box.call(new BootRequest.RollBack()).text());
                }
                vm.awaitRestart();
                expect(vm, version);
            });
        }
    }

    private Vm start(Optional<Path> stable, Path disk) throws IOException {
        if (stable.isEmpty()) {

            return Vm.boot(store, tools, VmSpec.of(disk, serialLog));
        }
        var vm =
                Vm.boot(store, tools, VmSpec.of(stable.orElseThrow(), serialLog).withFaultsAllowed());
        try {
            vm.awaitSsh();
            vm.shell("systemctl is-system-running --wait; true");
            return vm;
        } catch (Failed e) {
            vm.close();
            if (Failure.causeOf(e).liesWithTheHost()) {
                throw e;
            }
            Progress.remark("The update from stable did not run, since that release does not boot here: %s."
                    .formatted(StepFailure.of(e).summary()));
            return Vm.boot(store, tools, VmSpec.of(disk, serialLog));
        }
    }

    private void stage(String where, IORunnable work) {
        try {
            work.run();
        } catch (Failure | IOException e) {
            throw new Failed(
                            "the update test failed %s: %s".formatted(where, e.getMessage()),
                            "see the whole serial log, " + serialLog,
                            e)
                    .causedBy(SmokeTest.causeOf(e));
        }
    }

    private static void push(Vm vm, SignedRelease release) throws IOException {
        try (var box = boxIn(vm)) {
            var updates = new Updates(box);
            Progress.step(updates.push(Updates.Release.in(release.folder())).text());
            restart(updates, release);
        }
    }

    static void restart(Updates updates, SignedRelease release) throws IOException {
        if (updates.restart().isEmpty()) {
            throw new IOException(release.name() + " was not installed");
        }
    }

    static Box boxIn(Vm vm) {
        return new Box("vm", Optional.of(vm.ssh().config()));
    }

    /** systemd reports the boot as finished only after a new version has passed its trial. */
    private static void expect(Vm vm, String version) throws IOException {
        vm.awaitHealthy();
        var state = vm.shell("echo $(systemctl is-system-running --wait; . /etc/os-release; echo $IMAGE_VERSION)");
        vm.requireRunning();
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
