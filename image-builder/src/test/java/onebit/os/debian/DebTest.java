package onebit.os.debian;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import onebit.os.format.Compression;
import onebit.os.testing.Shared;
import onebit.os.testing.TestDeb;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DebTest {
    @TempDir
    Path work;

    @ParameterizedTest
    @ValueSource(strings = {"xz", "zstd", "gzip", "none"})
    void dpkgSeesTheSamePackageAfterWeRewriteIt(String compression) throws IOException {
        Shared.write(
                work.resolve("p/DEBIAN/control"),
                new TestDeb("sample", "1").stanza().text() + "\n");
        Shared.judge(work, """
                mkdir -p p/usr/bin; seq 9999 >p/usr/bin/größe; ln p/usr/bin/größe p/usr/bin/hard; ln -s hard p/usr/bin/soft
                chmod -R go-w,go+rX p
                FAKEROOTDONTTRYCHOWN=1 SOURCE_DATE_EPOCH=%d fakeroot-sysv dash -ec \\
                    'chown 7:5 p/usr/bin/hard; chmod 6755 p/usr/bin/hard; dpkg-deb -Z%s -b p theirs.deb'
                """.formatted(Shared.DATE.getEpochSecond(), compression));
        var folder = Files.createDirectory(work.resolve("unpacked"));
        Deb.unpack(work.resolve("theirs.deb"), folder, Compression::open);
        Deb.open(folder).write(work.resolve("ours.deb"), Shared.DATE);

        var listing = "dpkg-deb -f %1$s; dpkg-deb -c %1$s | tr -s ' ' | sort";
        assertThat(Shared.judge(work, listing.formatted("ours.deb")))
                .contains("-rwsr-sr-x 7/5")
                .isEqualTo(Shared.judge(work, listing.formatted("theirs.deb")));
    }

    @Test
    void preDependsAreInstalledInEarlierRounds() {
        var order = new InstallOrder(Stream.of(
                        new TestDeb("base", "1").field("Essential", "yes").field("Pre-Depends", "libc (>= 2)"),
                        new TestDeb("libc", "2"),
                        new TestDeb("top", "1").field("Pre-Depends", "absent | virtual"),
                        new TestDeb("middle", "1")
                                .field("Provides", "virtual (= 1)")
                                .field("Pre-Depends", "low:any")
                                .field("Depends", "helper"),
                        new TestDeb("helper", "1"),
                        new TestDeb("low", "1").field("Depends", "libc"),
                        new TestDeb("other", "1"))
                .map(TestDeb::stanza)
                .toList());
        assertThat(order.neededBy(List.of())).containsExactly("base", "libc");
        assertThat(order.neededBy(List.of("middle"))).contains("low").doesNotContain("top");
        var rounds = order.rounds(name -> !order.neededBy(List.of()).contains(name), Set.of());
        assertThat(rounds).hasToString("[[low], [helper, middle], [other, top]]");
    }
}
