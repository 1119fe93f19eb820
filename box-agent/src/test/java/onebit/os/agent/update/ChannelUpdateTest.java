package onebit.os.agent.update;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Base64;
import java.util.Optional;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.testing.TestBox;
import onebit.os.agent.testing.TestPublisher;
import onebit.os.api.Reply;
import onebit.os.api.UpdateRequest;
import onebit.os.api.UpdateRequest.State;
import onebit.os.api.UpdateStatus;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.TryLater;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.UpdateAddress;
import onebit.os.crypto.OpenPgp;
import onebit.os.testing.FileServer;
import org.junit.jupiter.api.Test;

class ChannelUpdateTest extends UpdateCase {
    private static final String LOGIN = "Basic " + Base64.getEncoder().encodeToString("ann:s3:cr@t".getBytes(UTF_8));

    @Test
    void patchesAreEnoughAndProgressIsShown() throws IOException {
        publisher.publish("2", "1");
        box.loader.defaultVersion = Optional.of("1");
        box.write("/efi/FSCK0000.REC", "what a repair saved");
        box.write("/efi/EFI/Linux/1bit-os_2+2-0.efi", "");

        assertThat(box.call(UPDATE).text()).isEqualTo("Version 2 is installed, and waits for a restart.");

        assertWaits(box, "2");
        assertThat(publisher.server.requests).noneMatch(path -> path.matches(".*\\.(root|verity|efi)"));
        assertThat(box.told)
                .contains(
                        new Reply.Bytes("patching the root", 8192, 8192),
                        new Reply.Step("Writing version 2 to the idle slot."));
        assertThat(box.told)
                .noneMatch(reply ->
                        reply instanceof Reply.Bytes bytes && bytes.what().startsWith("checking"));
        assertThat(stagedFiles(box)).isEmpty();
        assertThat(box.path("/efi/FSCK0000.REC")).doesNotExist();
        assertThat(box.path("/var/lib/1bit/update/expect")).content().contains("address", "model");
        assertThat(status(box).channelRead()).contains("2027-01-04T12:00:00Z");

        publisher.server.requests.clear();
        assertThat(box.call(UPDATE).state()).isEqualTo(State.WAITING);
        assertThat(publisher.server.requests).containsExactly("/1bit-os_stock.stable");
        assertThat(status(box.boot()))
                .extracting("running", "onTrial", "pending")
                .containsExactly("2", true, Optional.empty());
        assertThat(status(box).channelRead()).isPresent();
    }

    @Test
    void eachKindOfBadPatchLeadsToTheWholeFile() throws IOException {
        var release = publisher.publish("2", "1", "0");
        Files.writeString(file(release, "efi.from-1.zst"), "signed, and no patch");
        Files.copy(
                file(release, "efi.from-0.zst"),
                file(release, "verity.from-1.zst"),
                StandardCopyOption.REPLACE_EXISTING);
        publisher.sign(release);
        Files.delete(file(release, "root.from-1.zst"));

        box.call(UPDATE);

        assertWaits(box, "2");
        assertThat(box.told)
                .filteredOn(
                        reply -> reply instanceof Reply.Step step && step.text().startsWith("The patch for"))
                .hasSize(3);
    }

    @Test
    void aDownloadGoesOnFromWhereItStopped() throws IOException {
        publisher.publish("2");
        var part = Files.createDirectories(box.path(STAGING + "/own")).resolve("1bit-os_stock_2.root.part");
        Files.write(part, Arrays.copyOf(TestPublisher.contents("2", "root"), 3000));
        box.write(STAGING + "/own/1bit-os_stock_1.5.root.part", "of a version that was superseded");

        box.call(UPDATE);

        assertThat(publisher.server.requests).contains("/1bit-os_stock_2/1bit-os_stock_2.root bytes=3000-");
        assertWaits(box, "2");
    }

    @Test
    void aFileThatIsNotTheSignedOneNeverReachesTheSlot() throws IOException {
        Files.writeString(file(publisher.publish("2"), "efi"), "another");
        assertRefused(() -> box.call(UPDATE), Failed.class, "1bit-os_stock_2.efi", "its SHA-256 is");
    }

    @Test
    void onlyOurKeysAndOurOwnChannelCount() throws IOException {
        var release = publisher.publish("2");
        var channel = publisher.point(Channel.STABLE, "2");
        var signed = Files.readString(channel);

        Files.writeString(channel, signed.replace("version=2", "version=3"));
        assertRefused(() -> box.call(UPDATE), Failed.class, "1bit-os_stock.stable has no valid signature");
        Files.writeString(channel, "<html>Log in to use this network</html>");
        assertRefused(() -> box.call(UPDATE), Failed.class, "no valid signature");
        Files.copy(publisher.point(Channel.WEEKLY, "2"), channel, StandardCopyOption.REPLACE_EXISTING);
        assertRefused(() -> box.call(UPDATE), Failed.class, "signed for another channel");
        Files.writeString(
                channel,
                new Channel("stable", new ReleaseName("1bit-os", "hrx", "2"), "x/", "").signedBy(publisher.key));
        assertRefused(() -> box.call(UPDATE), Failed.class, "signed for another channel, image or engine");
        assertThat(status(box).channelRead()).isEmpty();

        Files.writeString(channel, "version=3\n" + signed + "version=3\n");
        publisher.key = TestPublisher.SPARE_KEY.get();
        publisher.sign(release);
        assertRefused(() -> box.call(UPDATE), Failed.class, "SHA256SUMS has no valid signature");

        Files.write(box.path(Keyring.PATH), OpenPgp.publicKeyOf(publisher.key), StandardOpenOption.APPEND);
        box.call(UPDATE);
        assertWaits(box, "2");
        assertThat(status(box).problems()).isEmpty();
    }

    @Test
    void onlyANewerVersionThatWasNotRolledBackIsTaken() throws IOException {
        publisher.point(Channel.STABLE, "1");
        assertThat(box.call(UPDATE).text()).isEqualTo("Version 1 is the current one.");
        publisher.point(Channel.STABLE, "1~rc1");
        assertThat(box.call(UPDATE).state()).isEqualTo(State.OLDER);
        publisher.withdraw();
        assertThat(box.call(UPDATE).text()).contains("withdrawn");
        publisher.point(Channel.STABLE, "2");
        box.write("/var/lib/1bit/update/refused/2", "on request\n");
        assertThat(box.call(UPDATE).text()).contains("not fetched again");

        assertThat(publisher.server.requests).containsOnly("/1bit-os_stock.stable");
        assertThat(status(box).refused()).containsExactly(new UpdateStatus.Refused("2", "on request"));
        assertThat(status(box).problems()).isEmpty();
        assertNothingWaits(box);
    }

    @Test
    void aVersionOnTrialKeepsTheOneThatWorked() throws IOException {
        publisher.publish("2");
        box.call(UPDATE);
        box.boot();
        publisher.publish("3");

        assertThatThrownBy(() -> box.call(UPDATE))
                .isInstanceOf(TryLater.class)
                .hasMessageContaining("has not been marked good");
        assertThat(TestPublisher.runTimer(box)).contains("on trial");
        box.call(new UpdateRequest.Cancel());

        assertThat(box.loader.fileNames()).containsExactly("1bit-os_1.efi", "1bit-os_2+1-1.efi");
        assertThat(box.path("/var/lib/1bit/update/pending")).hasContent("2");
    }

    @Test
    void aChannelThatIsNotOnTheServerIsNamed() throws IOException {
        publisher.publish("2");
        box.write("/var/lib/1bit/settings/channel", "lab-2\n");
        assertRefused(() -> box.call(UPDATE), Failed.class, "does not have the channel 'lab-2'", "HTTP 404");

        assertThat(TestPublisher.runTimer(box)).contains("does not have the channel");
        assertThat(status(box).problems())
                .singleElement()
                .asString()
                .startsWith("the last update failed: the release server");
        publisher.point("lab-2", "1");
        TestPublisher.runTimer(box);
        assertThat(status(box).problems()).isEmpty();
    }

    @Test
    void imagesWithNoKeyOrNoAddressSaySo() throws IOException {
        assertThat(status(box).sourceInWords()).isEqualTo("from the stable channel");
        box.image = TestBox.image("1", Optional.empty());
        assertRefused(() -> box.boot().call(UPDATE), BadInput.class, "no update address");
        assertThat(status(box).source()).isEqualTo(UpdateStatus.Source.PUSH);
        box.write(Keyring.PATH, "");
        assertRefused(() -> box.call(UPDATE), BadInput.class, "updates are off");
        assertThat(status(box).source()).isEqualTo(UpdateStatus.Source.OFF);
    }

    @Test
    void roomIsCheckedBeforeAnyLargeFile() throws IOException {
        publisher.publish("2", "1");
        box.files.freeSpace = (64L << 20) + 10_000;
        assertRefused(() -> box.call(UPDATE), Failed.class, "the update needs 64.0 MiB more", "free");
        assertThat(publisher.server.requests).noneMatch(path -> path.contains("1bit-os_stock_2."));
    }

    @Test
    void aReleaseThatHasGrownIsMeasuredBeforeItIsFetched() throws IOException {
        var release = publisher.publish("2");
        Files.write(file(release, "root"), new byte[100_000]);
        publisher.sign(release);
        box.files.freeSpace = (64L << 20) + 50_000;
        assertRefused(() -> box.call(UPDATE), Failed.class, "the update needs");
    }

    @Test
    void aFailedWriteLeavesNoVersionPending() throws IOException {
        publisher.publish("2");
        box.sysupdate.error = "Input/output error";
        assertRefused(() -> box.call(UPDATE), Failed.class, "could not be written", "Input/output error");
    }

    @Test
    void theLoginGoesToItsOwnOriginAlone() throws IOException {
        box.write(UpdateAddress.LOGIN_PATH, "ann:s3:cr@t");
        var release = publisher.publish("2");
        try (var elsewhere = new FileServer(publisher.site)) {
            var root = "/1bit-os_stock_2/1bit-os_stock_2.root";
            publisher.server.redirects.put(
                    root, elsewhere.address().resolve(root).toString());
            box.call(UPDATE);
            assertThat(publisher.server.authorizations)
                    .hasSameSizeAs(publisher.server.requests)
                    .containsOnly(LOGIN);

            box.call(new UpdateRequest.Cancel());
            publisher.point(new Channel(
                    "stable", TestPublisher.name("2"), elsewhere.address() + DurableFiles.nameOf(release), ""));
            box.call(UPDATE);
            assertThat(elsewhere.requests).contains(root, "/1bit-os_stock_2/SHA256SUMS");
            assertThat(elsewhere.authorizations).isEmpty();
        }
        assertWaits(box, "2");
    }

    @Test
    void theBoxsOwnLoginWinsAndShowsNowhere() throws IOException {
        publisher.server.statuses.add(401);
        assertRefused(() -> box.call(UPDATE), Failed.class, "requires a login");

        box.write(UpdateAddress.LOGIN_PATH, "old:old");
        box.write("/var/lib/1bit/settings/update-login", "ann:s3:cr@t\n");
        publisher.server.statuses.add(401);
        assertRefused(() -> box.call(UPDATE), Failed.class, "refuses the box's login");

        assertThat(publisher.server.authorizations).containsExactly(LOGIN);
        assertThat("" + status(box) + box.told + box.agent.jobs.list())
                .contains("refuses")
                .doesNotContain("s3:cr", "ann:");
    }

    @Test
    void theUpdaterProvesItselfWithNoNetworkAndOnAFullDisk() throws IOException {
        box.power.fillAfter(0);
        UpdaterCheck.run(box.machine, box.partitionTables);
        assertThat(publisher.server.requests).isEmpty();
        assertThat(box.path("/run/1bit/updater-check")).doesNotExist();

        box.write(Keyring.PATH, "no keyring");
        assertThatThrownBy(() -> UpdaterCheck.run(box.machine, box.partitionTables))
                .isInstanceOf(IOException.class);
    }
}
