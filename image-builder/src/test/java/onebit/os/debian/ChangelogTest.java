package onebit.os.debian;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import onebit.os.pins.LockedPackage;
import onebit.os.testing.Shared;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChangelogTest {
    @TempDir
    Path work;

    @Test
    void versionsAreInDpkgsOrder() throws IOException {
        var random = new Random(1);
        var pieces = List.of("0", "1", "01", "10", "~", "+", ".", "a", "Z", "rc", "+b1", "-1", "-2~");
        var versions = Stream.concat(
                        Shared.PROJECT.lock().packages().stream().map(LockedPackage::version),
                        Stream.generate(() -> List.of("1", "0:1", "2:1").get(random.nextInt(3))
                                        + random.ints(random.nextInt(4), 0, pieces.size())
                                                .mapToObj(pieces::get)
                                                .collect(joining()))
                                .limit(200))
                .distinct()
                .sorted(DebianVersions.ORDER)
                .toList();
        var script = new StringBuilder();
        for (int at = 1; at < versions.size(); at++) {
            var relation = DebianVersions.ORDER.compare(versions.get(at - 1), versions.get(at)) == 0 ? "eq" : "lt";
            script.append("dpkg --compare-versions %1$s %2$s %3$s || echo %1$s %2$s %3$s\n"
                    .formatted(versions.get(at - 1), relation, versions.get(at)));
        }
        Shared.write(work.resolve("script"), script.toString());

        assertThat(Shared.judge(work, ". ./script")).isEmpty();
    }

    /** The judge cuts the file at the fortieth entry, or the last, with sed and grep. */
    @ParameterizedTest
    @ValueSource(strings = {"curl", "openssl", "libc6", "nginx-common", "libexpat1", "dpkg"})
    void aRealChangelogGivesTheCvesAndUrgencyAfterAVersion(String name) throws IOException {
        var locked = Shared.PROJECT.lock().packages().stream()
                .filter(one -> one.name().equals(name))
                .limit(1)
                .toList();
        var deb = Shared.PACKAGES.unpackAll(locked).getFirst();
        var file = "/usr/share/doc/%s/changelog%s.gz".formatted(name, name.equals("dpkg") ? "" : ".Debian");
        try (var in = new GZIPInputStream(deb.files().require(file).open())) {
            Files.copy(in, work.resolve("changelog"));
        }
        var heading = StringUtils.split(
                Shared.judge(work, "grep -an '^[a-z].*) .*; urgency=' changelog | head -n 40 | tail -n 1"), "()");
        var newer =
                "head -n %d changelog | ".formatted(Integer.parseInt(StringUtils.substringBefore(heading[0], ':')) - 1);
        var cves = Shared.judge(work, newer + "grep -aoE 'CVE-[0-9]{4}-[0-9]{4,}' | sort -u")
                .lines()
                .toList();
        var urgencies = Shared.judge(work, newer + "sed -n 's/^[a-z].*; urgency=//p' | sort -u");

        var changelog = Changelog.of(deb, name, heading[1]).orElseThrow();

        assertThat(changelog.cves()).isNotEmpty().containsExactlyInAnyOrderElementsOf(cves);
        assertThat(changelog.isUrgent()).isEqualTo(urgencies.matches("(?s).*(high|critical|emergency).*"));
        assertThat(urgencies).contains(changelog.urgency());
        assertThat(Changelog.of(deb, name, locked.getFirst().version())).contains(new Changelog("", new TreeSet<>()));
    }
}
