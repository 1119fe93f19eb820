package onebit.os.vmtests;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import onebit.os.debian.Tools;
import onebit.os.keys.SigningKeys;
import onebit.os.release.SignedRelease;
import onebit.os.release.weekly.UpdateCheck;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.vm.VmSpec;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Today's program pushes releases to a box with the real image of the first version, which has no agent. */
@LongTest
class UpdateFromFirstVersionTest {
    @TempDir
    static Path work;

    private static Publisher publisher;
    private static Path oldImage;

    @BeforeAll
    static void releaseTheFirstVersionAsStable() throws IOException {
        publisher = new Publisher("from-first");
        var old = new FirstVersion(new Cli(work).env("ONEBIT_OS_KEYS", publisher.keys));
        old.run("init", ".").succeeded();
        old.run("build", "--version", "1").succeeded();
        old.run("release", "--to", publisher.site, "--channel", "stable", "--waive", "a test has no GPU")
                .succeeded();
        oldImage = work.resolve("out/1bit-os.raw");
    }

    @AfterAll
    static void stop() {
        publisher.close();
    }

    @Test
    void theCommandGetsItsVerdictFromTheOldVersionThatTheBoxFallsBackTo() throws IOException {
        var release = publisher.releaseOffChannel(publisher.answeringWrongly(), "1.5");
        try (var vm = SharedImage.boot(oldImage, VmSpec::withFaultsAllowed)) {
            var owner = new Operator(new Cli(work), vm);
            vm.awaitHealthy();
            var update = owner.start("update", release, "--reboot");
            owner.awaitRestart(update);
            vm.awaitRestart();

            update.await()
                    .failed(
                            1,
                            "version 1.5 was rolled back: its engine answered the probe wrongly",
                            "runs version 1 again");
            owner.box("update", release).failed(2, "was rolled back before");
        }
    }

    @Test
    void theWeeklyJobsUpdateTestStartsFromIt() throws IOException {
        var keys = new SigningKeys(publisher.keys);
        var release = SignedRelease.read(publisher.releaseOffChannel(publisher.project(), "2"), keys);
        var successor = SignedRelease.read(publisher.releaseOffChannel(publisher.project(), "3"), keys);

        // It throws unless versions 1, 2, 3 and then 2 again each run and answer.
        new UpdateCheck(
                        Shared.STORE,
                        Shared.PACKAGES.toolbox(Tools.VM),
                        keys,
                        TestProject.WORK.resolve("from-first-serial.log"))
                .run(Optional.of(oldImage), work.resolve("not-needed"), release, successor);
    }
}
