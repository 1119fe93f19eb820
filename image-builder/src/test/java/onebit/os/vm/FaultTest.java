package onebit.os.vm;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FaultTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            [ 3.1] Kernel panic - not syncing: Attempted to kill init! $1              | the kernel panicked: Attempted to kill init! $1
            [ 9.2] systemd[1]: 1bit-data.service: Failed with result 'exit-code'.      | the unit 1bit-data.service failed (exit-code)
            [ 9.2] systemd[1]: Started emergency.service - Emergency Shell.            | the boot ended in an emergency shell
            [ 4.0] device-mapper: verity: 259:3: data block 1234 is corrupted          | dm-verity found the root corrupted, at data block 1234
            """)
    void namesTheCause(String line, String cause) {
        assertThat(Fault.in(line)).map(Fault::cause).contains(cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"broken", "broken@a.b"})
    void aFailedUnitsOwnLinesAreQuotedHoweverFarBack(String unit) {
        var log = new ArrayList<>(List.of("[ 1.0] broken[7]: the real reason"));
        log.addAll(Collections.nCopies(50, "systemd[1]: Started something else."));
        log.add("systemd[1]: " + unit + ".service: Failed with result 'exit-code'.");
        assertThat(Fault.in(log.getLast()).orElseThrow().evidence(log))
                .startsWith("[ 1.0] broken[7]: the real reason")
                .hasSize(6);
        assertThat(Fault.in(log.getLast()).orElseThrow().describe(log).lines().findFirst())
                .contains("the unit %s.service failed (exit-code): the real reason".formatted(unit));
    }
}
