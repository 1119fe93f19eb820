package onebit.os.agent.settings;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static onebit.os.agent.testing.TestSettings.sshKey;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.testing.BoxModels;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.TestBox;
import onebit.os.agent.testing.TestSettings;
import onebit.os.base.Io;
import onebit.os.base.IoErrors;
import onebit.os.base.Lazy;
import onebit.os.base.Sha256;
import onebit.os.crypto.Certificates;
import onebit.os.settings.BoxSettings;
import onebit.os.settings.SettingsFiles;
import onebit.os.testing.FileServer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class SetupImportTest {
    private static final Lazy<Certificates.Pair> TLS = new Lazy<>(() -> Certificates.selfSigned("lab"));
    private static final Map<String, String> OLD = Map.of(
            "hostname", "old\n", "api-key", "the-first-key\n", "channel", "weekly\n", "ssh-keys", sshKey("old") + "\n");

    private TestBox box;
    private TestSettings settings;

    private void prepare(TestBox fresh) throws IOException {
        box = fresh;
        settings = new TestSettings(box);
        settings.store(OLD);
        put("README.txt", "what this folder is for");
        box.boot();
    }

    @AfterEach
    void stop() throws IOException {
        box.close();
    }

    private void put(String name, String text) throws IOException {
        box.write("/efi/setup/" + name, text);
    }

    private List<String> left() throws IOException {
        return Io.list(box.path("/efi/setup")).stream()
                .map(DurableFiles::nameOf)
                .toList();
    }

    private String importAndTellProblems() throws IOException {
        SetupImport.run(box.machine);
        return String.join("\n", box.agent.settings.status().problems());
    }

    @Test
    void whatFlashWritesIsStoredAsItIs() throws IOException {
        prepare(new TestBox());
        var files = SettingsFiles.of(
                settings.change("""
                        time_zone = "Asia/Tokyo"
                        power_mode = "quiet"
                        wifi = { ssid = "Café", password = ' back\\slash ', hidden = true }
                        network = { address = "10.0.0.2/24", gateway = "10.0.0.1", dns = ["::1"], allow = ["::/0"] }
                        update = { reboot_window = "never", login = "me:hunter2" }
                        tls = { certificate = '''%s''', key = '''%s''' }
                        """.formatted(TLS.get().certificate(), TLS.get().key()))
                        .applyTo(BoxSettings.NONE));
        for (var file : files.entrySet()) {
            put(file.getKey() + ".txt", file.getValue());
        }
        assertThat(importAndTellProblems()).contains("offers no power mode").hasLineCount(1);
        assertThat(settings.stored()).containsAllEntriesOf(files).containsAllEntriesOf(OLD);
        assertThat(left()).containsExactly("README.txt");
    }

    @Test
    void notepadsFilesAreReadAndTheirBytesOverwritten() throws IOException {
        prepare(new TestBox());
        Files.writeString(box.path("/efi/setup/SSH_Key.txt.txt"), "\uFEFF" + sshKey("new") + " \r\n\r\n", UTF_16LE);
        Files.writeString(box.path("/efi/setup/API key.TXT"), "\uFEFFthe-second-key", UTF_16BE);
        var clusters = Files.createLink(box.path("/efi/clusters"), box.path("/efi/setup/API key.TXT"));
        put("Model-URL.TXT", "\uFEFF hf:owner/repo:Q8_0\r\n");
        put("network.txt", "10.0.2.15/24\r\n");
        put("hostname.txt", "");
        put("._hostname.txt", "macOS");
        put("passwort.txt", "a mistake");
        assertThat(importAndTellProblems()).isEqualTo("setup/passwort.txt is not a name that setup/README.txt lists");
        assertThat(settings.stored())
                .containsEntry("ssh-keys", sshKey("new") + "\n" + sshKey("old") + "\n")
                .containsEntry("api-key", "the-second-key\n")
                .containsEntry("model-url", "hf:owner/repo:Q8_0\n")
                .doesNotContainKey("hostname");
        assertThat(settings.stored().get("network")).contains("[Match]", "Address=10.0.2.15/24\n");
        assertThat(Files.readAllBytes(clusters)).hasSize(30).containsOnly(0);
        assertThat(left()).containsExactly("._hostname.txt", "README.txt", "passwort.txt");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            channel.txt     | week/y                             | 'week/y' is invalid for update.channel
            network.txt     | 10.0.2.15                          | invalid for network.address
            network.txt     | [Network]                          | nor what `flash` writes
            api-key.txt     | hunter2                            | invalid for api_key
            api-key.txt     | ``                                 | invalid for api_key
            wifi.txt        | hunter2 hunter2                    | box.toml with [wifi]
            tls-key.txt     | hunter2                            | not a private key
            time-zone.txt   | America/Lima                       | does not have the old time zone name
            model-url.txt   | hunter2.gguf                       | no model's address
            id.pub          | ssh-ed25519 AAAAC3NzaC1lZDI1NTE5   | id.pub:1: this is not a whole
            ssh-keys.txt    | ``                                 | there is no key in it
            box.toml        | wifi.password = hunter2            | box.toml:1: not valid TOML
            box.toml.txt    | ssh_keys = ["absent.pub"]          | no file absent.pub beside it
            """)
    void aRefusedFileIsNamedAlsoAfterARestartAndTheOldValuesStay(String name, String text, String problem)
            throws IOException {
        prepare(new TestBox());
        put(name, text);
        SetupImport.run(box.machine);
        assertThat(box.boot().agent.settings.status().problems())
                .singleElement()
                .asString()
                .contains("setup/" + name, problem)
                .doesNotContain("hunter2");
        assertThat(settings.stored()).isEqualTo(OLD);
        assertThat(left()).containsExactly("README.txt");
        settings.apply("hostname = 'mended'");
        assertThat(box.agent.settings.status().problems()).isEmpty();
    }

    @Test
    void aBadKeyIsNamedBesideGoodOnes() throws IOException {
        prepare(new TestBox());
        put("ssh-keys.txt", sshKey("new") + "\nssh-rsa AAAA\n");
        assertThat(importAndTellProblems()).startsWith("setup/ssh-keys.txt:2: this is not a whole");
        assertThat(settings.stored().get("ssh-keys").lines()).containsExactly(sshKey("new"), sshKey("old"));
    }

    @Test
    void aRefusedBoxTomlChangesNothingButItsKeysStillLetTheOwnerIn() throws IOException {
        prepare(new TestBox());
        put("box.toml", "hostname = 'lab'\nssh_keys = ['id.pub']\n[tls]\nkey = 'lab.key'");
        put("id.pub", sshKey("new"));
        put("lab.key", TLS.get().key());
        assertThat(importAndTellProblems()).startsWith("setup/box.toml:4: 'certificate' is missing");
        assertThat(settings.stored()).containsEntry("hostname", "old\n").doesNotContainKey("tls-key");
        assertThat(settings.stored().get("ssh-keys")).contains(sshKey("new"));
        assertThat(left()).containsExactly("README.txt");
    }

    @Test
    void theModelsOfABoxTomlAreFetchedByTheirHashes(@TempDir Path work) throws IOException {
        prepare(new TestBox());
        var models = new BoxModels(box).equip();
        try (var web = new FileServer(work)) {
            for (var name : List.of("a", "b", "c")) {
                Files.write(work.resolve(name + ".gguf"), BoxModels.gguf(name));
            }
            put("box.toml", """
                    models = [
                      { source = "%1$sa.gguf", sha256 = "%2$s", context = 512 },
                      { source = "%1$sb.gguf", sha256 = "%2$s" },
                      { source = "%1$sc.gguf", pinned = true, aliases = ["fast"] },
                      "d.gguf",
                    ]
                    """.formatted(web.address(), Sha256.of(work.resolve("a.gguf"))));
            SetupImport.run(box.machine);
            box.boot().awaitJobs();
        }
        assertThat(models.list()).containsExactly("a in use", "c stored", "b incomplete");
        assertThat(box.engines.ready()).containsExactly("a", "c");
        assertThat(box.path("/var/lib/1bit/models/c/aliases")).hasContent("fast");
        assertThat(box.engines.optionsOf("a")).containsExactly("--ctx-size", "512");
        assertThat(String.join("\n", box.agent.settings.status().problems()))
                .contains("box.toml:5: a model's file cannot come through setup/", "SHA-256");
        assertThat(box.path("/var/lib/1bit/setup-models")).doesNotExist();
    }

    @Test
    void aWholeBoxTomlIsTakenWhateverHappens() throws IOException {
        new Mishap(
                        fresh -> {
                            prepare(fresh);
                            Files.writeString(box.path("/efi/setup/Box.toml.txt"), """
                                    \uFEFFhostname = "overruled"\r
                                    ssh_keys = ["~/.ssh/id.pub"]\r
                                    unset = ["update"]\r
                                    tls = { certificate = "lab.pem", key = "lab.pem" }\r
                                    """, UTF_16LE);
                            put("id.pub", sshKey("new"));
                            put("LAB.PEM", TLS.get().key() + TLS.get().certificate());
                            put("hostname.txt", "lab");
                            put("allow.txt", "everyone");
                        },
                        _ -> {
                            try {
                                SetupImport.run(box.machine);
                            } catch (IOException e) {
                                throw IoErrors.asFailure(e);
                            }
                        },
                        (_, _) -> {
                            if (box.power.isFull()) {
                                assertThat(settings.stored()).isEqualTo(OLD);
                                assertThat(left()).hasSize(6);
                                return;
                            }
                            assertThat(importAndTellProblems())
                                    .startsWith("setup/allow.txt: 'everyone' is invalid")
                                    .hasLineCount(1);
                            assertThat(settings.stored())
                                    .containsOnlyKeys("hostname", "api-key", "ssh-keys", "tls-certificate", "tls-key")
                                    .containsEntry("hostname", "lab\n")
                                    .containsEntry("tls-certificate", TLS.get().certificate())
                                    .containsEntry("ssh-keys", sshKey("new") + "\n" + sshKey("old") + "\n");
                            assertThat(left()).containsExactly("README.txt");
                        })
                .atEveryStep();
    }
}
