package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import onebit.os.base.Json;
import onebit.os.crypto.Certificates;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.testing.TestModels;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A box with the real image of the first version: update, change, roll back, change, and update again. */
@LongTest
class FieldBoxTest {
    private static final String OLD = "2027.01";
    private static final String NEW = "2027.02";
    private static final String NEWER = "2027.03";
    private static final Path FIXTURE =
            Path.of("../box-agent/src/test/resources/onebit/os/agent/testing/first-version-box.json");
    private static final String SETTINGS = """
            hostname = "lab"
            ssh_keys = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAII+yC+GXjnZlF3gNvj1m9Z38HX8Y8wPSqpTkmoMgC7vH owner@laptop"]
            api_key = "the-owners-key-1234"
            time_zone = "Europe/Berlin"
            wifi = { ssid = "Home", password = "correct horse" }
            network = { address = "10.0.2.15/24", gateway = "10.0.2.2", allow = ["100.64.0.0/10"] }
            update = { channel = "stable", reboot_window = "never" }
            tls = { certificate = "lab.crt", key = "lab.key" }
            """;

    /** The stored files that are the owner's, and the settings in force. */
    private static final String BELONGINGS = """
            cd /var/lib/1bit; readlink model; sha256sum host-key settings/* models/*/*.gguf models/*/options /var/lib/iwd/*.psk
            cat /etc/machine-id /proc/sys/kernel/hostname; readlink -f /etc/localtime
            grep -h ^Address /run/systemd/network/*; nft list ruleset | grep -o 100.64.0.0/10 | sort -u""";

    @TempDir
    static Path work;

    private static Publisher publisher;
    private static FirstVersion old;
    private static Certificates.Pair tls;
    private static Vm vm;
    private static Operator owner;
    private static String key = "the-owners-key-1234";

    @BeforeAll
    static void buildFlashAndFillTheOldBox() throws IOException {
        publisher = new Publisher("field");
        var cli = new Cli(work).env("ONEBIT_OS_KEYS", publisher.keys);
        old = new FirstVersion(cli);
        old.run("init", ".").succeeded();
        Files.writeString(
                work.resolve("1bit-os.toml"),
                "[update]\nurl = \"http://127.0.0.1:%d/\"\n".formatted(Publisher.GUEST_PORT),
                StandardOpenOption.APPEND);
        old.run("build", "--version", OLD).succeeded();
        old.run("release", "--to", publisher.site, "--channel", "stable", "--waive", "a test has no GPU")
                .succeeded();

        tls = Certificates.selfSigned("localhost");
        Shared.write(work.resolve("lab.crt"), tls.certificate());
        Shared.write(work.resolve("lab.key"), tls.key());
        Shared.write(work.resolve("box.toml"), SETTINGS);
        old.run("flash", "out/1bit-os.raw", "disk", "--yes", "--config", "box.toml")
                .succeeded();
        publisher.release(publisher.project(), NEW);

        var disk = work.resolve("disk");
        vm = SharedImage.boot(
                disk,
                spec -> spec.withDrives(new VmSpec.Drive(disk, VmSpec.Bus.NVME, "disk", 512))
                        .withBoxsOwnKey(key)
                        .withFaultsAllowed());
        owner = new Operator(cli, vm);
        owner.awaitGood(OLD);
        withOldTools("model", "add", model("spare", 'x'), "--no-use");
        withOldTools("model", "add", model("mine", 'z'), "--context", 512, "--", "--parallel", 2);
    }

    @AfterAll
    static void stop() throws IOException {
        publisher.close();
        if (vm != null) {
            vm.close();
        }
    }

    @Test
    @Timeout(value = 90, unit = TimeUnit.MINUTES)
    void nothingIsLostInEitherDirection() throws IOException {
        itsOwnUpdaterTakesTheReleaseAndLeavesWhatTheFixtureHolds();
        otherCommandsSayHowToUpdateIt();
        theNewVersionPassesItsTrialWithNothingLost();
        whatTheNewVersionStoredWorksInTheOldOne();
        whatTheOldToolsThenStoreWorksAfterAPushedUpdate();
        aRevokedDefaultKeyStaysRevokedInTheOldVersion();
    }

    private void itsOwnUpdaterTakesTheReleaseAndLeavesWhatTheFixtureHolds() throws IOException {
        owner.tunnel(Publisher.GUEST_PORT, publisher.server);
        assertThat(withOldTools("update")).contains("Version " + NEW + " is installed");

        var stored = Shared.write(TestProject.WORK.resolve(FIXTURE.getFileName()), StoredFiles.of(vm));
        assertThat(stored).hasSameTextualContentAs(FIXTURE);
    }

    private void otherCommandsSayHowToUpdateIt() throws IOException {
        for (var command : List.of("status", "key", "model list", "config --export", "install", "jobs")) {
            owner.box((Object[]) command.split(" ")).failed(1, "has no agent yet", "box vm update --reboot");
        }
    }

    private void theNewVersionPassesItsTrialWithNothingLost() throws IOException {
        var before = vm.shell(BELONGINGS);
        withOldTools("update", "--reboot");
        vm.awaitRestart();

        assertServes(NEW, before, "xyZ", 256);
        assertThat(owner.box("model", "list").succeeded().out()).contains("mine", "spare");
        assertThat(owner.box("key").succeeded().out()).contains(key);
        assertThat(owner.status().get("problems")).isEmpty();
        assertThat(vm.shell("cat /run/1bit/iwd/Home.psk")).contains("Passphrase=correct");
    }

    private void whatTheNewVersionStoredWorksInTheOldOne() throws IOException {
        owner.box("model", "add", model("second", 'y'), "--context", 1024, "--", "--parallel", 2)
                .succeeded();
        key = owner.box("key", "--rotate").succeeded().out().strip();
        Shared.write(work.resolve("change.toml"), "hostname = \"bench\"\ntime_zone = \"Asia/Tokyo\"\n");
        owner.box("config", "change.toml").succeeded();
        var before = vm.shell(BELONGINGS);
        assertThat(before).contains("bench", "Asia/Tokyo");
        assertThat(owner.box("rollback").succeeded().out()).contains(OLD);
        vm.awaitRestart();

        assertServes(OLD, before, "xYz", 512);
        assertThat(withOldTools("status")).contains("version " + NEW + " was rolled back: on request");
        assertThat(withOldTools("model", "list")).contains("mine", "second", "spare");
    }

    private void whatTheOldToolsThenStoreWorksAfterAPushedUpdate() throws IOException {
        withOldTools("model", "use", "spare", "--context", 1536, "--", "--parallel", 2);
        withOldTools("model", "remove", "second");
        key = withOldTools("key", "--rotate").strip();
        var before = vm.shell(BELONGINGS);
        var release = publisher.release(publisher.project(), NEWER);
        var update = owner.start("update", release, "--reboot");
        owner.awaitRestart(update);
        assertThat(update.await().succeeded().out()).contains("passed its trial");

        assertServes(NEWER, before, "Xyz", 768);
        assertThat(owner.box("model", "list").succeeded().out())
                .contains("mine", "spare")
                .doesNotContain("second");
        assertThat(owner.box("key").succeeded().out()).contains(key);
    }

    private void aRevokedDefaultKeyStaysRevokedInTheOldVersion() throws IOException {
        var revoked = key;
        key = owner.box("key", "add", "ann").succeeded().out().strip();
        owner.box("key", "revoke", "default").succeeded();
        assertThat(connect("/v1/models").getResponseCode()).isEqualTo(200);
        assertThat(owner.box("rollback").succeeded().out()).contains("no named keys", "stays revoked");
        vm.awaitRestart();

        owner.awaitGood(OLD);
        assertThat(connect("/v1/models").getResponseCode()).isEqualTo(401);
        key = revoked;
        assertThat(connect("/v1/models").getResponseCode()).isEqualTo(401);
        assertThat(vm.shell("cat /var/lib/1bit/settings/api-key")).isEmpty();
        key = withOldTools("key", "--rotate").strip();
        Operator.until("the new key", () -> {
            try {
                return connect("/v1/models").getResponseCode() == 200;
            } catch (IOException _) {
                // The old version restarts its proxy for a new key.
                return false;
            }
        });
    }

    private static String withOldTools(Object... arguments) throws IOException {
        return old.run(owner.command(arguments)).succeeded().out();
    }

    private static Path model(String name, char shouted) throws IOException {
        return Files.write(work.resolve(name + ".gguf"), TestModels.shouting(shouted));
    }

    private static void assertServes(String version, String belongings, String answer, int contextOfASlot)
            throws IOException {
        owner.awaitGood(version);
        assertThat(vm.shell(BELONGINGS)).isEqualTo(belongings);
        Operator.until("the model", () -> connect("/health").getResponseCode() == 200);
        var chat = connect("/v1/chat/completions");
        chat.setDoOutput(true);
        chat.setRequestProperty("Content-Type", "application/json");
        IOUtils.write(
                "{\"messages\":[{\"role\":\"user\",\"content\":\"w\"}],\"temperature\":0}",
                chat.getOutputStream(),
                UTF_8);
        assertThat(Json.MAPPER
                        .readTree(chat.getInputStream())
                        .at("/choices/0/message/content")
                        .asString())
                .isEqualTo(answer);
        var properties = Json.MAPPER.readTree(connect("/props").getInputStream());
        assertThat(properties.at("/default_generation_settings/n_ctx").asInt()).isEqualTo(contextOfASlot);
    }

    /** As a client with the key that trusts the box's certificate, and no other. */
    private static HttpsURLConnection connect(String path) throws IOException {
        try {
            var trusted = KeyStore.getInstance(KeyStore.getDefaultType());
            trusted.load(null, null);
            trusted.setCertificateEntry(
                    "box",
                    CertificateFactory.getInstance("X.509")
                            .generateCertificate(IOUtils.toInputStream(tls.certificate(), UTF_8)));
            var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(trusted);
            var context = SSLContext.getInstance("TLS");
            context.init(null, trust.getTrustManagers(), null);
            var address = URI.create("https://localhost:" + vm.api().address().getPort() + path);
            var connection = (HttpsURLConnection) address.toURL().openConnection(Proxy.NO_PROXY);
            connection.setSSLSocketFactory(context.getSocketFactory());
            connection.setRequestProperty("Authorization", "Bearer " + key);
            return connection;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
