package onebit.os.vm;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.Text;
import onebit.os.image.DiskImage;
import onebit.os.profile.OwnCheck;
import onebit.os.tree.Node;
import onebit.os.tree.TreePath;

/** Runs the programs of an image's checks.d in its VM. */
final class OwnChecksInVm {
    private final Vm vm;
    private Duration used = Duration.ZERO;

    OwnChecksInVm(Vm vm) {
        this.vm = vm;
    }

    /** From the image and not the VM, so that each is reported even if the VM does not boot. */
    List<OwnCheck> list() throws IOException {
        return DiskImage.withRoot(vm.image(), root -> {
            var checks = new ArrayList<OwnCheck>();
            for (var path : root.below(OwnCheck.FOLDER).keySet()) {
                if (TreePath.parent(path).equals(OwnCheck.FOLDER)
                        && !TreePath.name(path).startsWith(".")
                        && root.nodes().get(root.resolve(path)) instanceof Node.File file
                        && file.meta().executable()) {
                    try (var in = file.content().open()) {
                        checks.add(OwnCheck.of(path, in.readNBytes(OwnCheck.HEADER_BYTES)));
                    }
                }
            }
            return checks;
        });
    }

    /** Returns what the check printed, and throws if it failed. */
    String run(OwnCheck check) throws IOException {
        if (used.compareTo(OwnCheck.TOTAL_TIME_LIMIT) > 0) {
            throw new IOException("the checks before %s took the %d minutes that an update's trial has for all"
                    .formatted(check.name(), OwnCheck.TOTAL_TIME_LIMIT.toMinutes()));
        }
        var started = Instant.now();
        var result = vm.watching(
                "the check " + check.name(),
                () -> vm.ssh().attempt(Text.shellWords(check.command(OwnCheck.TIME_LIMIT))));
        used = used.plus(Duration.between(started, Instant.now()));
        if (result.status() != 0) {
            throw new IOException("the check %s failed with status %d:\n%s"
                    .formatted(check.name(), result.status(), result.output()));
        }
        return result.output();
    }
}
