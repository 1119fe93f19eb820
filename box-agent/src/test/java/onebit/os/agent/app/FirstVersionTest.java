package onebit.os.agent.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import onebit.os.agent.testing.FirstVersionBox;
import onebit.os.agent.testing.TestBox;
import onebit.os.agent.testing.Trials;
import onebit.os.api.KeyRequest;
import onebit.os.api.ModelRequest;
import onebit.os.api.SettingsRequest;
import onebit.os.base.Sha256;
import onebit.os.settings.Setting;
import org.junit.jupiter.api.Test;

/** The agent opens a data partition that the first version's image wrote. */
class FirstVersionTest {
    @Test
    void itPassesItsTrialAndFindsEverything() throws IOException {
        try (var box = new TestBox()) {
            var stored = FirstVersionBox.beforeTrial(box);
            var before = contents(box, stored);

            assertThat(box.boot().machine.isOnTrial()).isTrue();
            assertThat(box.engines.optionsOf("mine")).containsExactly("--ctx-size", "512", "--parallel", "2");
            Trials.settle(box).awaitJobs();
            assertThat(box.loader.fileNames()).containsExactly("1bit-os_2027.01.efi", "1bit-os_2027.02.efi");

            assertThat(box.call(new ModelRequest.ListModels()))
                    .extracting(ModelRequest.Stored::name, ModelRequest.Stored::state)
                    .containsExactly(tuple("mine", "in use"), tuple("spare", "stored"));
            assertThat(box.call(new KeyRequest.Show()).text()).isEqualTo(FirstVersionBox.API_KEY);
            assertThat(box.call(new SettingsRequest.Read(true)).values())
                    .containsEntry(Setting.HOSTNAME, "lab")
                    .containsEntry(Setting.TIME_ZONE, "Europe/Berlin")
                    .containsEntry(Setting.WIFI_SSID, "Home")
                    .containsEntry(Setting.WIFI_PASSWORD, "correct horse")
                    .containsEntry(Setting.ADDRESS, "10.0.2.15/24")
                    .containsEntry(Setting.GATEWAY, "10.0.2.2")
                    .containsEntry(Setting.ALLOW, "100.64.0.0/10")
                    .containsEntry(Setting.CHANNEL, "stable")
                    .containsEntry(Setting.REBOOT_WINDOW, "never")
                    .containsKeys(Setting.SSH_KEYS, Setting.TLS_CERTIFICATE, Setting.TLS_KEY);
            assertThat(box.agent.settings.status().problems()).isEmpty();
            assertThat(box.agent.models.status().problems()).isEmpty();
            assertThat(box.agent.updates.status().problems()).isEmpty();
            before.remove("/var/lib/1bit/update/pending");
            assertThat(contents(box, stored)).isEqualTo(before);
        }
    }

    @Test
    void whatTheOldUpdaterExpectsIsAskedFor() throws IOException {
        try (var box = new TestBox()) {
            FirstVersionBox.beforeTrial(box);
            box.engines.failing.put("mine", "unknown architecture");

            assertThat(Trials.settle(box.boot()).image.version()).isEqualTo("2027.01");
            assertThat(box.path("/var/lib/1bit/update/refused/2027.02"))
                    .hasContent("it could not load the model mine: unknown architecture");
        }
    }

    private static Map<String, Sha256> contents(TestBox box, List<String> paths) throws IOException {
        var hashes = new TreeMap<String, Sha256>();
        for (var path : paths) {
            if (Files.isRegularFile(box.path(path))) {
                hashes.put(path, Sha256.of(box.path(path)));
            }
        }
        return hashes;
    }
}
