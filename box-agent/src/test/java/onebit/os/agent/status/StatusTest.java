package onebit.os.agent.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Systemd;
import onebit.os.agent.testing.FakeHardware;
import onebit.os.agent.testing.TestBox;
import onebit.os.agent.testing.TestSettings;
import onebit.os.api.BoxStatus;
import onebit.os.api.JobRequest;
import onebit.os.api.KeyRequest;
import onebit.os.api.ModelStatus;
import onebit.os.api.SettingsStatus;
import onebit.os.api.StatusRequest;
import onebit.os.api.UpdateStatus;
import onebit.os.base.Json;
import onebit.os.status.StatusFields;
import onebit.os.status.StatusText;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatusTest {
    private final TestBox box = new TestBox();

    StatusTest() throws IOException {}

    @BeforeEach
    void bootAStrixHalo() throws IOException {
        new FakeHardware(box)
                .memory(128L << 30)
                .gpu(120L << 30, 20L << 30, 512 << 20)
                .addresses("192.168.1.20", "169.254.3.4");
        box.write("/proc/sys/kernel/hostname", "lab\n");
        box.write("/proc/sys/kernel/random/boot_id", "the-boot\n");
        box.write(
                "/sys/bus/pci/devices/0000:c6:00.1/modalias",
                "pci:v00001022d000017F0sv00001022sd000017F0bc11sc80i00\n");
        box.sensors = () -> "millidegrees=61875\npower-mode=performance\n";
        box.boot().awaitJobs();
        new TestSettings(box).apply("api_key = 'the-owners-key'");
        box.engines.load("probe", Optional.empty());
    }

    @AfterEach
    void stop() throws IOException {
        box.close();
    }

    private BoxStatus status() {
        return box.call(new StatusRequest.Get());
    }

    private Map<String, Object> json() {
        return new StatusFields(status()).asMap();
    }

    private String screen() throws IOException {
        assertThat(box.call(new StatusRequest.DrawScreen()).text()).isEmpty();
        assertThat(Files.getPosixFilePermissions(box.path("/run/1bit/screen")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        return Files.readString(box.path("/run/1bit/screen"));
    }

    @Test
    void theJsonHasTheKeysAndValuesThatScriptsRelyOn() throws IOException {
        assertThat(Json.MAPPER.readTree(Json.pretty(json()))).isEqualTo(Json.MAPPER.readTree("""
                {"addresses": ["192.168.1.20"], "boot-disk": "/dev/nvme0n1", "boot-id": "the-boot", "device": "gpu",
                 "disk-free": 107374182400, "disk-size": %d, "engine": "stock", "engine-state": "running",
                 "gpu-found": "yes", "gtt-size": 128849018880, "gtt-used": 21474836480, "health": "ok", "host": "lab",
                 "jobs": [], "memory": 137438953472, "millidegrees": 61875, "model": "probe", "name": "1bit-os",
                 "npu": "found, driver not loaded", "power-mode": "performance", "problems": [], "scheme": "http",
                 "updates": "off: this image was built with no release key", "version": "1", "vram-size": 536870912}
                """.formatted(
                        Files.getFileStore(box.path("/var")).getTotalSpace())));
    }

    @Test
    void theRowsAreTheSameOnTheScreen() throws IOException {
        var text = new StatusText(status()).asText();
        assertThat(text.lines().map(StringUtils::normalizeSpace))
                .contains(
                        "Page http://lab.local:8000/",
                        "GPU in use: 20.0 GiB of 120.0 GiB, and 512.0 MiB set aside as VRAM",
                        "Temperature 61 °C");
        assertThat(screen().replace("\033[K", "")).contains(text);
    }

    @Test
    void whatWaitsIsShown() {
        var now = status();
        var updates = new UpdateStatus(
                UpdateStatus.Source.CHANNEL,
                "stable",
                Optional.of("2027-01-04T12:00:00Z"),
                "1",
                "the-boot",
                Optional.of("3"),
                false,
                List.of(new UpdateStatus.Refused("2", "it was slow")),
                Optional.empty(),
                List.of(),
                Optional.empty(),
                Optional.empty());
        var change = new SettingsStatus.Unconfirmed(List.of("network.address"), 90);
        var busy = new BoxStatus(
                now.identity(),
                now.hardware(),
                now.sensors(),
                now.serving(),
                Optional.of(new ModelStatus(
                        "probe", List.of(new ModelStatus.Transfer("big", 1, 4)), List.of(), Optional.empty())),
                Optional.of(new SettingsStatus("lab", "http", Optional.of(change), List.of())),
                Optional.of(updates),
                List.of(new JobRequest.Summary(7, "model.add", JobRequest.State.RUNNING, "Checking")),
                List.of());
        assertThat(new StatusText(busy).asText())
                .contains(
                        "from the stable channel, last read 2027-01-04T12:00:00Z; 3 waits for a restart",
                        "big (25 %)",
                        "network.address is undone in 90 s",
                        "7 model.add: Checking");
        assertThat(new StatusFields(busy).asLines().lines())
                .contains(
                        "version=1",
                        "pending=3",
                        "health=200",
                        "downloading=big",
                        "refused=version 2 was rolled back: it was slow");
        assertThat(new StatusFields(busy).asMap())
                .containsEntry("problems", List.of("version 2 was rolled back: it was slow"))
                .containsEntry("channel-read", "2027-01-04T12:00:00Z")
                .containsEntry("unconfirmed", "network.address");
    }

    @Test
    void itWritesNothingAndNamesAFullDisk() throws IOException {
        box.power.fillAfter(0);
        assertThatThrownBy(() -> DurableFiles.write(box.machine.state("filler"), "", DurableFiles.PUBLIC))
                .isInstanceOf(IOException.class);
        assertThat(screen()).contains("the data partition is full");
        box.power.cutAfter(0);
        assertThat(json()).containsEntry("problems", List.of("the data partition is full; remove a model"));
    }

    @Test
    void aPartThatFailsIsAProblemAndItsTextStaysText() throws IOException {
        box.sensors = () -> {
            throw new IOException("\033[2Jgone\u009b\u202e\npending=9");
        };
        box.systemd.states.put("mine.service", new Systemd.UnitState("failed", "failed", ""));
        box.systemd.automaticRestarts.putAll(Map.of("once.service", 1L, "looping.service", 40L));
        var problem = "cannot read the state of the sensors: ?[2Jgone?? pending=9";
        assertThat(json())
                .containsEntry(
                        "problems",
                        List.of(
                                "the unit mine.service has failed",
                                "the unit looping.service has restarted 40 times in the last 15 minutes",
                                problem))
                .containsEntry("health", "ok")
                .doesNotContainKey("millidegrees");
        assertThat(new StatusFields(status()).asLines().lines())
                .contains("problem=" + problem)
                .doesNotContain("pending=9");
        assertThat(screen()).contains(problem);
    }

    @Test
    void onlyTheScreenShowsAKeyAndOnlyOneThatTheBoxMadeAtItsFirstBoot() throws IOException {
        assertThat(screen()).doesNotContain("the-owners-key", "API key");
        box.write("/var/lib/1bit/settings/api-key", "made-by-the-box\n");
        box.write("/var/lib/1bit/settings/api-key-is-ours", "");
        assertThat(screen()).contains("made-by-the-box");
        assertThat(Json.pretty(status())).doesNotContain("made-by-the-box");
        assertThat(screen()).doesNotContain(box.call(new KeyRequest.Rotate()).text());
        assertThat(screen()).doesNotContain("API key");
        assertThat(new StatusRequest.DrawScreen().allowedFromPage()).isFalse();
    }

    /** The short forms are those of RFC 5952, section 4. */
    @ParameterizedTest
    @CsvSource({
        "20010db8000000000000000000020001, 2001:db8::2:1",
        "20010db8000000010001000100010001, 2001:db8:0:1:1:1:1:1",
        "20010000000000010000000000000001, 2001:0:0:1::1",
        "20010db8000000000001000000000001, 2001:db8::1:0:0:1",
        "fd000000000000000000000000000000, fd00::",
        "fd000010000000000a000000000000a0, fd00:10::a00:0:0:a0"
    })
    void anIpv6AddressOfGlobalScopeIsShownInItsShortForm(String hex, String shown) throws IOException {
        box.write("/proc/net/if_inet6", """
                00000000000000000000000000000001 01 80 10 80       lo
                fe80000000000000505400fffe123456 02 40 20 80   enp0s1
                %s 02 40 00 00   enp0s1
                """.formatted(hex));
        assertThat(status().identity().addresses()).containsExactly("192.168.1.20", shown);
    }
}
