package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Optional;
import onebit.os.debian.Tools;
import onebit.os.keys.SigningKeys;
import onebit.os.release.SignedRelease;
import onebit.os.release.weekly.UpdateCheck;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;

/** The weekly job's update test, for an image with an https address whose stable release is broken. */
@LongTest
class UpdateCheckTest {
    @Test
    void aFailedUnitCountsOnlyInTheNewVersionWhichFetchesItsSuccessor() throws IOException {
        try (var publisher = new Publisher("update-check")) {
            var project = publisher.project().tables("[update]\nurl = \"https://releases.example/os\"");
            project.overlay("/etc/systemd/system/backup.service", """
                    [Service]
                    Type=oneshot
                    SyslogIdentifier=backup
                    ExecStart=/bin/sh -c 'grep -q ^IMAGE_VERSION=..1 /etc/os-release && exit; echo no tape; exit 1'
                    [Install]
                    WantedBy=multi-user.target
                    """);
            var keys = new SigningKeys(publisher.keys);
            var broken = Files.move(project.build("--version", "1"), project.folder.resolve("stable.raw"));
            var cured = SignedRelease.read(publisher.release(project, "21"), keys);
            var successor = SignedRelease.read(publisher.release(project, "31"), keys);
            var log = TestProject.WORK.resolve("update-check-serial.log");
            var check = new UpdateCheck(Shared.STORE, Shared.PACKAGES.toolbox(Tools.VM), keys, log);

            check.run(Optional.of(broken), project.image(), cured, successor);

            assertThat(log).content().contains("backup.service: Failed");
            assertThatThrownBy(() -> check.run(Optional.empty(), broken, cured, successor))
                    .hasMessageStartingWith(
                            "the update test failed in version 21: the unit backup.service failed (exit-code): no tape");
        }
    }
}
