package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import onebit.os.base.Places;
import onebit.os.base.Text;
import onebit.os.cli.Main;
import onebit.os.debian.Tools;
import onebit.os.gguf.ProbeModel;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The .deb and the tarball, for an ordinary user of a machine that has no Java and no checkout. */
@LongTest
class InstallationTest {
    @TempDir
    static Path work;

    private static ImageContainer host;

    @BeforeAll
    static void makeThePackages() throws IOException {
        Cli.finish(new ProcessBuilder(Places.home() + "/make-packages", work + "/packages"), "")
                .succeeded();
        Shared.PACKAGES.fetch(Shared.PROJECT.lock().set(Tools.VM.setName()));
        host = ImageContainer.asHost().sharing(work);
        host.start();
        // Saves the download; the program checks each file's hash as it would a new one's.
        Shared.cacheWithDownloads(work.resolve("cache"));
        host.shell("""
                echo user:x:1234:1234::/home/user:/bin/bash >>/etc/passwd; echo user:x:1234: >>/etc/group
                cp -r %1$s/packages /; mkdir -p /home/user/.cache; cp -r %1$s/cache /home/user/.cache/1bit-os
                chown -R user /packages /home/user""".formatted(work));
    }

    @AfterAll
    static void stop() {
        host.close();
    }

    private static String asUser(String script) throws IOException {
        return host.shell("exec setpriv --reuid=user --regid=user --clear-groups env HOME=/home/user bash -ec "
                + Text.shellWord("cd \"$(mktemp -d -p ~)\"; ! command -v java || exit\n" + script));
    }

    @Test
    void eachGivesTheSameImageAndTheDebLeavesNothingBehind() throws IOException {
        host.shell("dpkg --install /packages/*.deb");
        var out = asUser("1bit-os try");
        char letter = StringUtils.substringAfter(out, "prompt: ").charAt(0);
        assertThat(out).contains("answer: " + ProbeModel.answerAfter(letter) + "\n");
        var own = "1bit-os init mine; cd mine; 1bit-os build; sha256sum out/1bit-os.raw";
        var fromTheDeb = asUser(own);

        // Each of these needs Java modules that the others do not.
        assertThat(asUser("""
                1bit-os keys; 1bit-os doctor; 1bit-os build; 1bit-os flash out/1bit-os.raw disk
                1bit-os release --to site --move-to none
                1bit-os init mine; cd mine
                sed -i 's|^url = .*|url = "ssh://127.0.0.1:1/engine"|' third_party/pins.toml
                1bit-os bump 2>&1 || echo "status $?"
                """))
                .contains("Written and verified", "cannot fetch engine", "status 75")
                .doesNotContain("\tat ");
        host.shell("rm -r /home/user/.config; dpkg --purge 1bit-os; [ ! -e /usr/lib/1bit-os/program ]");

        // It is moved after its first run, which has recorded where its classes were.
        assertThat(asUser("""
                mkdir first; tar -C first -xf /packages/*.tar.gz; first/*/bin/1bit-os --version >/dev/null
                mv first 'my programs'; PATH=$(echo "$PWD"/my*/*/bin):$PATH
                """ + own)).isEqualTo(fromTheDeb);
    }

    @Test
    void theTarballHasCompletionAndAPageForEachCommand() throws IOException {
        var out = asUser("""
                tar --strip-components=1 -xf /packages/*.tar.gz
                . share/bash-completion/completions/1bit-os
                set +e; COMP_WORDS=(1bit-os build --off) COMP_CWORD=2 COMP_LINE='1bit-os build --off'
                _complete_1bit-os; echo "completed to ${COMPREPLY[*]}"
                ls share/man/man1; cat share/man/man1/1bit-os-box-model-add.1
                """);
        assertThat(out).contains("completed to --offline\n", "\\-\\-context TOKENS");
        Main.commandLine()
                .getSubcommands()
                .keySet()
                .forEach(name -> assertThat(out).contains("1bit-os-" + name + ".1\n"));
    }
}
