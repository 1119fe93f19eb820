package onebit.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import onebit.os.base.Places;
import onebit.os.base.Text;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;

class ShellScriptsTest {
    @Test
    void shellcheckAcceptsEveryScript() throws IOException {
        var scripts = new ArrayList<String>();
        try (var paths = Files.walk(Places.home())) {
            for (var path : paths.filter(Files::isRegularFile).toList()) {
                var name = Places.home().relativize(path).toString();
                if (!name.matches("(\\.git|out|[^/]+/target|.*/node_modules)/.*")
                        && (name.endsWith(".sh") || startsWithShell(path))) {
                    scripts.add(name);
                }
            }
        }
        assertThat(scripts).contains("1bit-os", "native/init", ".ci/run");
        Shared.judge(Places.home(), "shellcheck --external-sources " + Text.shellWords(scripts));
    }

    private static boolean startsWithShell(Path file) throws IOException {
        try (var in = Files.newInputStream(file)) {
            return new String(in.readNBytes(32), ISO_8859_1).matches("(?s)#![^\n]*sh\n.*");
        }
    }
}
