package onebit.os.keys;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.OpenPgp;
import onebit.os.testing.Shared;
import onebit.os.testing.TestKeys;
import onebit.os.tree.HostFolder;
import org.apache.commons.io.function.IOFunction;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class SigningKeysTest {
    private static final byte[] DATA = "checksums\n".getBytes(UTF_8);

    @TempDir
    Path work;

    private SigningKeys keys;

    @BeforeEach
    void copyTheKeys() throws IOException {
        keys = TestKeys.in(work.resolve("keys"));
    }

    private boolean trusts(byte[] secretKey) throws IOException {
        return OpenPgp.verifies(
                DATA, OpenPgp.sign(DATA, secretKey), keys.trusted().orElseThrow());
    }

    @Test
    void theyArePrivateAndNeverOverwritten() throws IOException {
        assertThat(new SigningKeys(work.resolve("new")).makeMissing()).hasSize(5);
        assertThat(Shared.judge(work, "stat -c %a new new/* | uniq").lines()).containsExactly("700", "600");
        Files.delete(keys.folder().resolve(SigningKeys.SPARE));
        var before = HostFolder.read(keys.folder());
        assertThat(keys.makeMissing()).isEmpty();
        assertThat(HostFolder.read(keys.folder())).isEqualTo(before);
    }

    @Test
    void theyAreNotMadeInsideAProject() throws IOException {
        Shared.write(work.resolve("project/1bit-os.toml"), "");
        assertThatThrownBy(() -> new SigningKeys(work.resolve("project/keys")).makeMissing())
                .hasMessageContaining("inside the project");
    }

    @Test
    void gpgAcceptsOurSignaturesEvenWithAClockIn2001() throws IOException {
        var channel = new Channel(
                "weekly", new ReleaseName("os", "stock", "2027.01"), "os_stock_2027.01/", "- no box\nthis week ");
        Shared.write(work.resolve("channel"), channel.signedBy(keys.releaseKey()));
        Files.write(work.resolve("sums"), DATA);
        Files.write(work.resolve("sums.gpg"), OpenPgp.sign(DATA, keys.releaseKey()));
        var gpg =
                "gpg --homedir /tmp --batch --no-default-keyring --keyring keys/trusted.pgp --faked-system-time 20010101T000000 ";
        assertThat(Shared.judge(work, gpg + "--verify sums.gpg sums; " + gpg + "--decrypt channel"))
                .contains("version=2027.01\n", "waiver=- no box this week\n");
        assertThat(Channel.parse(channel.signedBy(keys.releaseKey())).release()).isEqualTo(channel.release());
        assertThat(OpenPgp.verifies(
                        "other".getBytes(UTF_8),
                        Files.readAllBytes(work.resolve("sums.gpg")),
                        keys.trusted().orElseThrow()))
                .isFalse();
    }

    @Test
    void weTakeWhatGpgSignsAtAnyDateAndOnlyThat() throws IOException {
        Shared.write(work.resolve("text"), "version=2  \n-----BEGIN PGP SIGNATURE-----\nurl=größe/\n");
        Shared.judge(work, """
                gpg() { command gpg --homedir /tmp --batch --quiet "$@"; }
                gpg --import keys/spare.key
                gpg --faked-system-time 20990101T000000 --output future --clearsign text
                gpg --faked-system-time 20100101T000000 --default-sig-expire 1d --output expired --clearsign text
                gpg --digest-algo MD5 --allow-weak-digest-algos --output md5 --clearsign text""");
        var trusted = keys.trusted().orElseThrow();
        IOFunction<String, Optional<String>> signedText = file -> OpenPgp.signedText(file.getBytes(UTF_8), trusted);
        var good = Files.readString(work.resolve("future"));

        for (var file : List.of(
                good,
                Files.readString(work.resolve("expired")),
                good.replace("\n", "\r\n"),
                "version=3\n" + good + "version=3\n")) {
            assertThat(signedText.apply(file)).contains("version=2\n-----BEGIN PGP SIGNATURE-----\nurl=größe/");
        }
        assertThat(signedText
                        .apply(good.replaceFirst("\n", "\nComment: version=3\n"))
                        .orElse(""))
                .doesNotContain("version=3");
        for (var file : List.of(
                Files.readString(work.resolve("md5")),
                good.replace("version=2", "version=3"),
                good.replace("version=2", "version=3\nversion=2"),
                good.substring(0, good.length() / 2),
                good.substring(good.lastIndexOf("-----BEGIN")),
                OpenPgp.clearSign("version=2", OpenPgp.newSecretKey("stranger")),
                "version=2\n",
                "")) {
            assertThat(signedText.apply(file)).as(file).isEmpty();
        }
    }

    @Test
    void rotatingDropsTheOldKeyAndKeepsItsFile() throws IOException {
        var old = keys.releaseKey();
        var spare = Files.move(keys.folder().resolve(SigningKeys.SPARE), work.resolve("offline.key"));
        var stranger = Files.write(work.resolve("stranger.key"), OpenPgp.newSecretKey("stranger"));
        assertThatThrownBy(() -> keys.rotate(stranger)).hasMessageContaining("not the spare");
        assertThatThrownBy(() -> keys.rotate(keys.folder().resolve(SigningKeys.RELEASE)))
                .hasMessageContaining("not the spare");

        assertThat(keys.rotate(spare).resolve(SigningKeys.RELEASE)).hasBinaryContent(old);
        assertThat(spare).hasBinaryContent(keys.releaseKey());
        assertThat(trusts(old)).isFalse();
        assertThat(trusts(keys.releaseKey())).isTrue();
        assertThat(trusts(Files.readAllBytes(keys.folder().resolve(SigningKeys.SPARE))))
                .isTrue();
    }
}
