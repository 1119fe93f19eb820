package onebit.os.image;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.Places;
import onebit.os.board.Board;
import onebit.os.debian.Tools;
import onebit.os.sandbox.Sandbox;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The parts of status and the screen that must work with no Java. */
class StatusScriptsTest {
    private static final Path SCRIPTS = Places.home().resolve("overlays/status/usr/libexec/1bit-os");

    @TempDir
    Path work;

    private Sandbox sandbox() throws IOException {
        return Shared.PACKAGES
                .toolbox(Tools.CHECKS)
                .sandbox()
                .writable(work, "/work")
                .readOnly(SCRIPTS, "/scripts");
    }

    /** A folder stands for a file whose read fails, as both drivers' can. */
    @ParameterizedTest
    @CsvSource({
        "echo quiet >$ec, power-mode=quiet",
        "echo low-power >$acpi, power-mode=low-power",
        "echo performance >$ec; echo balanced >$acpi, power-mode=performance",
        "mkdir $ec; echo balanced >$acpi, power-mode=balanced",
        ":, ''"
    })
    void thePowerModeComesFromTheFirstSourceThatCanBeRead(String files, String line) throws IOException {
        var board = Board.BUILT_IN;
        Shared.write(
                work.resolve("board.sh"),
                "temperature_driver=%s power_mode_files='%s'"
                        .formatted(board.temperatureDriver(), String.join(" ", board.powerModeFiles())));
        var result = sandbox().attempt(List.of("dash", "-ec", """
                mkdir /sys; cd /sys; tctl=bus/pci/drivers/k10temp/0000:00:18.3/hwmon/hwmon2
                mkdir -p $tctl firmware/acpi class/ec_su_axb35/apu; echo 61875 >$tctl/temp1_input
                ec=class/ec_su_axb35/apu/power_mode acpi=firmware/acpi/platform_profile; %s
                sed s,/usr/lib/1bit-os,/work, /scripts/status | dash -s -- --sensors
                """.formatted(files)));
        assertThat(result.status()).isZero();
        assertThat(result.output().strip()).isEqualTo(("millidegrees=61875\n" + line).strip());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            value = {"echo '{\"type\":\"result\"}' # the agent's page", "exit 1 # does not answer"})
    void theScreenShowsTheAgentsPageOrSaysThatThereIsNone(String api, String shown) throws IOException {
        Shared.write(work.resolve("libexec/1bit-os/api"), "#!/bin/sh\n" + api);
        Shared.write(work.resolve("run/screen"), "the agent's page");
        var result = sandbox()
                .writable(work.resolve("libexec"), "/usr/libexec")
                .readOnly(work.resolve("run"), "/run/1bit")
                .attempt(List.of("dash", "-c", """
                        chmod +x /usr/libexec/1bit-os/api
                        curl() { :; }; hostname() { echo 192.0.2.7; }; sleep() { exit; }; . /scripts/screen
                        """));
        assertThat(result.output()).contains("192.0.2.7", shown);
    }
}
