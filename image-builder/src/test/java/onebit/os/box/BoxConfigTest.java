package onebit.os.box;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.SortedMap;
import onebit.os.base.BadInput;
import onebit.os.crypto.Certificates;
import onebit.os.settings.BoxConfig;
import onebit.os.settings.SettingsFiles;
import onebit.os.testing.Shared;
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
                "api_key = \"hunter2\"",
                "api_key = \"hunter2 hunter2\"",
                "wifi = { ssid = \"a\", password = \"hunter2\" }"
            })
    void aComplaintNeverRepeatsASecret(String line) {
        assertThatThrownBy(() -> read(line)).isInstanceOf(BadInput.class).hasMessageNotContaining("hunter2");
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
