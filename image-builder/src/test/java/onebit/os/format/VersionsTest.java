package onebit.os.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import onebit.os.channel.Versions;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VersionsTest {
    @TempDir
    Path work;

    @Test
    void weeksRiseAcrossAYearsEnd() {
        var versions = Stream.of("2026-12-27", "2027-01-03", "2027-01-10", "2029-12-31")
                .map(day -> Versions.forWeekOf(LocalDate.parse(day), _ -> false));
        assertThat(versions).containsExactly("2026.52", "2026.53", "2027.01", "2030.01");
        assertThat(Versions.forWeekOf(LocalDate.parse("2027-01-10"), Set.of("2027.01", "2027.01.1")::contains))
                .isEqualTo("2027.01.2");
    }

    @Test
    void theOrderIsSystemds() throws IOException {
        var rising = List.of(
                "0",
                "1~rc1",
                "1",
                "1-1",
                "1.a",
                "1.1",
                "1a",
                "2026.9",
                "2026.53",
                "2027.01",
                "2027.01.1",
                "2027.01.2",
                "2027.01.10",
                "2027.02");
        var script = new StringBuilder();
        for (int i = 0; i < rising.size(); i++) {
            for (var later : rising.subList(i + 1, rising.size())) {
                assertThat(Versions.ORDER.compare(rising.get(i), later))
                        .as("%s before %s", rising.get(i), later)
                        .isNegative();
                script.append("systemd-analyze compare-versions %1$s lt %2$s || echo %1$s %2$s\n"
                        .formatted(rising.get(i), later));
            }
        }
        assertThat(Shared.judge(work, script.toString())).isEmpty();
    }
}
