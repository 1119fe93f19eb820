package onebit.os.release.gate;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import onebit.os.testing.TestReleases;
import org.junit.jupiter.api.Test;

class ComparisonTest {
    private static final SpeedSamples STEADY = samples(100, 100);

    private static SpeedSamples samples(double before, double after) {
        return new SpeedSamples(
                Collections.nCopies(SpeedSamples.MIN_ROUNDS, before),
                Collections.nCopies(SpeedSamples.MIN_ROUNDS, after));
    }

    private static ComparisonReport report(SpeedSamples samples, List<String> faults, String waiver) {
        var replies = List.of(
                new ComparisonReport.Replies("m", "capital", List.of("Paris"), List.of("Paris")),
                new ComparisonReport.Replies("m", "story", List.of("A", " man"), List.of("A", " |`x", "\n")),
                new ComparisonReport.Replies("m", "product", List.of("391"), List.of("391", ".")));
        return new ComparisonReport(
                GateReport.Subject.of(TestReleases.manifest("1", "80", false), ""),
                GateReport.Subject.of(TestReleases.manifest("2", "80", false), ""),
                "GPU",
                "balanced",
                "60 C",
                replies,
                List.of(new ComparisonReport.Speed("m", "tg128", samples)),
                faults,
                List.of(),
                waiver);
    }

    @Test
    void theTableSaysWhereRepliesPart() {
        assertThat(report(STEADY, List.of(), "").markdown())
                .contains(
                        "`1bit-os_stock_2` against `1bit-os_stock_1`: PASS",
                        "| reply capital m | 1 token | 1 token | none | SAME |",
                        "| reply story m | ` man` | ` \\|'x ` | from token 2 | DIFFERS |",
                        "| reply product m | its end | `.` | from token 2 | DIFFERS |",
                        "| tg128 m | 100.0 ± 0.0 t/s | 100.0 ± 0.0 t/s | +0.0 % (+0.0 to +0.0) | PASS, 8 rounds |",
                        "power mode balanced");
    }

    @Test
    void aWaiverCoversASlowDownAndNothingElse() {
        assertThat(report(samples(100, 98), List.of(), "").failures()).isEmpty();
        assertThat(report(samples(100, 95), List.of(), "").failures()).containsExactly("tg128 m is slower");
        assertThat(report(samples(100, 95), List.of(), "it cures a hang").markdown())
                .contains(": WAIVED", "Waived: it cures a hang");
        assertThat(report(STEADY, List.of("m: no engine"), "it cures a hang").failures())
                .containsExactly("m: no engine");
    }

    @Test
    void noiseThatCouldHideASlowDownIsNoPass() {
        var wild = new SpeedSamples(STEADY.before(), List.of(50.0, 150.0, 60.0, 140.0, 70.0, 130.0, 80.0, 120.0));

        assertThat(report(wild, List.of(), "").failures()).containsExactly("tg128 m is too noisy to judge");
    }
}
