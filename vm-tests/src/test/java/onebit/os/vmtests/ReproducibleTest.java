package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import onebit.os.base.Places;
import onebit.os.base.Sha256;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@LongTest
class ReproducibleTest {
    private static final String USER = "1001";

    @TempDir
    Path work;

    /** All that may differ between two builders differs at once, from the shared image's build. */
    @Test
    void anotherUserWithAnEmptyCacheAndOneCoreGetsTheSameBytes() throws IOException {
        var expected = Sha256.of(SharedImage.path());
        Shared.cacheWithDownloads(work.resolve("cache"));
        boolean root = System.getProperty("user.name").equals("root");
        var script = """
                set -e
                umask 077
                mkdir checkout 'the project'
                tar -C "$CHECKOUT" --exclude=./.git --exclude=./out --exclude=./vm-tests -cf - . | tar -C checkout --no-same-permissions -xf -
                tar -C "$PROJECT" --exclude=./out -cf - . | tar -C 'the project' --no-same-permissions -mxf -
                %s
                cd 'the project'
                core=$(sed -n 's/^Cpus_allowed_list:[^0-9]*\\([0-9]*\\).*/\\1/p' /proc/self/status)
                exec %s taskset -c "$core" env -i PATH=/usr/bin:/bin HOME=/nonexistent JAVA_HOME="$JDK" ONEBIT_OS_CACHE=../cache \\
                    TZ=Asia/Tokyo LC_ALL=tr_TR.ISO-8859-9 JAVA_TOOL_OPTIONS='-Duser.language=ar -Duser.country=EG' ../checkout/1bit-os build --offline
                """.formatted(
                        root ? "chown -R %s:%s .".formatted(USER, USER) : "",
                        root ? "setpriv --reuid=%s --regid=%s --clear-groups".formatted(USER, USER) : "");
        var builder = new ProcessBuilder("sh", "-c", script).directory(work.toFile());
        builder.environment()
                .putAll(Map.of(
                        "CHECKOUT",
                        Places.home().toString(),
                        "PROJECT",
                        SharedImage.built().folder.toString(),
                        "JDK",
                        System.getProperty("java.home")));

        assertThat(Cli.finish(builder, "").succeeded().err()).contains("Installing");
        assertThat(Sha256.of(work.resolve("the project/out/1bit-os.raw"))).isEqualTo(expected);
    }
}
