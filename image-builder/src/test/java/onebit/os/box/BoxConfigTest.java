package onebit.os.box;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.Stream;
import onebit.os.api.SettingsRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Sha256;
import onebit.os.crypto.Certificates;
import onebit.os.flash.FlashContents;
import onebit.os.gguf.ProbeModel;
import onebit.os.model.EngineOptions;
import onebit.os.model.Model;
import onebit.os.settings.BoxConfig;
import onebit.os.settings.BoxToml;
import onebit.os.settings.ModelRole;
import onebit.os.settings.Setting;
import onebit.os.settings.SettingsFiles;
import onebit.os.store.Store;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BoxConfigTest {
    private static final String KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + "A".repeat(43) + " laptop";

    @TempDir
    Path work;

    private SortedMap<String, String> read(String text) throws IOException {
        var contents = FlashContents.of(BoxConfig.read(Shared.write(work.resolve("box.toml"), text)));
        return SettingsFiles.of(contents.settings());
    }

    @Test
    void becomesTheFilesThatTheBoxReads() throws IOException {
        Shared.write(work.resolve("id.pub"), "\uFEFF# mine\r\n  " + KEY + " 2 \r\n\r\n");
        var files = read("""
                hostname = "Lab-1"
                api_key = "sk-0123456789"
                time_zone = "europe/berlin"
                ssh_keys = ["%s", "id.pub"]
                [wifi]
                ssid = "Café/5"
                password = ' back\\slash '
                [network]
                address = "192.168.1.20/24"
                gateway = "192.168.1.1"
                allow = ["100.64.0.0/10", "2001:db8::/32"]
                [update]
                channel = "weekly"
                reboot_window = "23:00-01:30"
                """.formatted(KEY));
        assertThat(files)
                .containsEntry("hostname", "Lab-1\n")
                .containsEntry("time-zone", "Europe/Berlin\n")
                .containsEntry("ssh-keys", KEY + "\n" + KEY + " 2\n")
                .containsEntry("wifi-file", "=436166c3a92f35.psk\n")
                .containsEntry("allow", "100.64.0.0/10\n2001:db8::/32\n")
                .containsEntry("reboot-window", "23:00-01:30\n");
        assertThat(files.get("wifi")).contains("Passphrase=\\sback\\\\slash\\s\n");
        assertThat(files.get("network"))
                .contains("Address=192.168.1.20/24\n", "Gateway=192.168.1.1\n", "DNS=192.168.1.1\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            host_name = "a"                             | unknown key 'host_name'     | write 'hostname'
            hostname = "a.local"                        | invalid for hostname        | without .local
            time_zone = "Europe/Berln"                  | invalid for time_zone       | Europe/Berlin
            ssh_keys = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAA"] | not a whole OpenSSH | public key
            ssh_keys = ["-----BEGIN OPENSSH PRIVATE KEY-----"] | a private key        | public key
            ssh_keys = ["absent.pub"]                   | absent.pub: no such file    | .pub file
            network.address = "192.168.1.20"            | invalid for network.address | 192.168.1.20/24
            network.address = "192.168.1.300/24"        | invalid for network.address | 192.168.1.20/24
            network.allow = ["10.0.0.0/8 accept; drop"] | invalid for network.allow   | an address
            network.gateway = "192.168.1.1"             | 'address' is missing        | add it
            update.reboot_window = "03:00-03:00"        | invalid for update.reboot_w | 03:00-05:00
            ssh_keys = ["ssh-dss AAAAB3NzaC1kc3MAAAABAQ=="] | a DSA key             | ssh-keygen -t ed25519
            update.channel = "week/y"                   | invalid for update.channel  | such as stable
            unset = ["network.adress"]                  | no such setting             | write 'network.address'
            models = [{ source = "a", sha256 = "1" }]   | sha256                      | 64 hex digits
            models = ["box.toml"]                       | not a GGUF file             | .gguf
            """)
    void aMistakeGetsItsLineAndAFix(String line, String problem, String fix) {
        assertThatThrownBy(() -> read("# first\n" + line)).isInstanceOfSatisfying(BadInput.class, failure -> {
            assertThat(failure.problem()).contains("box.toml:2: ", problem);
            assertThat(failure.fix()).contains(fix);
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[[wifi]]\nssid = 'a'\npassword = 'hunter2 hunter2'",
                "wifi = 'hunter2'",
                "wifi.password = hunter2",
                "wifi.password = 2hunter2",
                "wifi.password = 2020-13-45T99:00:00Z",
                "wifi.password = 2020_2020_",
                "wifi.password = \"hunter2\\U20202020\"",
                "wifi.password = 20202020",
                "wifi.password = ['hunter2']",
                "wifi.hidden = 'hunter2'",
                "update.login = 'hunter2'",
                "tls.key = 'hunter2'",
                "tls.key = '-----BEGIN PRIVATE KEY-----hunter2'",
                "ssh_keys = '-----BEGIN OPENSSH PRIVATE KEY-----hunter2'",
                "models = ['https://me:hunter2@/a.gguf']",
                "unset = ['wifi.password=hunter2']",
                "api_key = \"hunter2\"",
                "api_key = \"hunter2 hunter2\"",
                "wifi = { ssid = \"a\", password = \"hunter2\" }"
            })
    void aComplaintNeverRepeatsASecret(String line) {
        assertThatThrownBy(() -> read(line))
                .isInstanceOfSatisfying(
                        BadInput.class,
                        failure -> assertThat(
                                        ExceptionUtils.getStackTrace(failure).replace(work.toString(), "")
                                                + failure.fix())
                                .doesNotContain("hunter2", "2020"));
    }

    @Test
    void anExportReadsBackAsTheSameBox() throws IOException {
        var pair = Certificates.selfSigned("lab.local");
        Shared.write(work.resolve("lab.pem"), pair.key() + pair.certificate());
        var model = Files.write(work.resolve("mine.gguf"), ProbeModel.gguf());
        var config = BoxConfig.read(Shared.write(work.resolve("box.toml"), """
                ssh_keys = ['command="echo \\"a  b\\"" %s']
                api_key = "hunter2-key"
                wifi = { ssid = ' "Café" ', password = 'hunter2\\s ', hidden = true }
                network = { address = "10.0.0.2/24", dns = ["::1", "9.9.9.9"] }
                update = { channel = "weekly", login = "me:hunter2" }
                tls = { certificate = "lab.pem", key = "lab.pem" }
                serving = { routing = "strict", idle_time = "30m", memory_limit = "100G" }
                [[models]]
                source = "mine.gguf"
                name = "own"
                sha256 = "%s"
                context = 64
                memory = "1.3G"
                options = ["-t", "1"]
                default = true
                pinned = true
                aliases = ["claude-*"]
                """.formatted(KEY, Sha256.of(model))));
        var box = FlashContents.of(config);
        assertThat(box.models().getFirst().parts().getFirst().sha256()).contains(Sha256.of(model));
        assertThat(box.options())
                .containsEntry(
                        "own", new EngineOptions(Optional.of(64), List.of("-t", "1"), Optional.of(1_395_864_371L)));

        var whole = BoxToml.of(box.settings(), List.of(), config.models());
        var again = FlashContents.of(BoxConfig.read(Shared.write(work.resolve("elsewhere/box.toml"), whole)));
        assertThat(again.settings()).isEqualTo(box.settings());
        assertThat(again.roles()).containsEntry("own", new ModelRole(true, Optional.of(true), List.of("claude-*")));
        assertThat(again.options()).isEqualTo(box.options());
        assertThat(again.models().getFirst().parts())
                .isEqualTo(box.models().getFirst().parts());

        var secrets = Stream.of(Setting.values()).filter(Setting::isSecret).toList();
        var without = BoxToml.of(box.settings(), secrets, List.of());
        assertThat(without).doesNotContain("hunter2", "PRIVATE").contains("Café");
        assertThat(read(without))
                .containsOnlyKeys("ssh-keys", "network", "channel", "routing", "idle-time", "memory-limit");
    }

    @Test
    void aModelOnTheWebIsFetchedAndHeldToItsHash() throws IOException {
        var model = Files.write(work.resolve("web.gguf"), ProbeModel.gguf());
        try (var web = new FileServer(work);
                var store = Store.open(work.resolve("cache"))) {
            IOFunction<Object, List<Model>> fetch = hash -> FlashContents.of(BoxConfig.read(Shared.write(
                            work.resolve("box.toml"),
                            "[[models]]\nsource = '%sweb.gguf'\nsha256 = '%s'".formatted(web.address(), hash))))
                    .fetchModels(store);
            assertThat(fetch.apply(Sha256.of(model))
                            .getFirst()
                            .parts()
                            .getFirst()
                            .file())
                    .hasSameBinaryContentAs(model);
            assertThatThrownBy(() -> fetch.apply("0".repeat(64))).hasMessageContaining("SHA-256");
        }
    }

    @Test
    void aFreshLoginGoesToTheNewAddressUnlessThePortIsForwarded() {
        var direct = Map.of("hostname", "lab.local", "port", "22");
        var fixed = new SettingsRequest.Login(Optional.of("192.0.2.7"), false, "lab", KEY);
        var byDhcp = new SettingsRequest.Login(Optional.empty(), true, "lab", KEY);
        assertThat(FreshLogin.addresses(direct, fixed)).containsExactly(Optional.of("192.0.2.7"));
        assertThat(FreshLogin.addresses(direct, byDhcp)).containsExactly(Optional.empty(), Optional.of("lab.local"));
        assertThat(FreshLogin.addresses(Map.of("hostname", "router", "port", "2222"), fixed))
                .containsExactly(Optional.empty());
    }

    @Test
    void aCertificateMustComeWithItsOwnKey() throws IOException {
        var pair = Certificates.selfSigned("lab.local");
        Shared.write(work.resolve("lab.crt"), pair.certificate());
        Shared.write(work.resolve("lab.key"), pair.key());
        var config = "[tls]\ncertificate = \"lab.crt\"\nkey = \"lab.key\"";
        assertThat(read(config)).containsEntry("tls-key", pair.key());
        Shared.write(work.resolve("lab.key"), Certificates.selfSigned("other").key());
        assertThatThrownBy(() -> read(config)).hasMessageContaining("does not belong");
    }
}
