package onebit.os.agent.keys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.zxing.BinaryBitmap;
import com.google.zxing.RGBLuminanceSource;
import com.google.zxing.ReaderException;
import com.google.zxing.common.HybridBinarizer;
import com.google.zxing.qrcode.QRCodeReader;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.agent.settings.SetupImport;
import onebit.os.agent.testing.BoxModels;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.KeyRequest;
import onebit.os.api.StatusRequest;
import onebit.os.base.BadInput;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OneTimeCodesTest {
    private static final Pattern CODE = Pattern.compile("\\w{4}(-\\w{4}){3}");

    private TestBox box;

    /** As the first boot of a box that was given nothing leaves it. */
    private static TestBox fresh() throws IOException {
        var box = new TestBox();
        box.write("/var/lib/1bit/settings/api-key", "the-boxs-own-key\n");
        box.write("/var/lib/1bit/settings/api-key-is-ours", "");
        box.write("/var/lib/1bit/unclaimed", "");
        return box.boot();
    }

    @BeforeEach
    void boot() throws IOException {
        box = fresh();
    }

    @AfterEach
    void close() throws IOException {
        box.close();
    }

    private static String screen(TestBox box) throws IOException {
        box.call(new StatusRequest.DrawScreen());
        return Files.readString(box.path("/run/1bit/screen"));
    }

    private static Optional<String> shown(TestBox box) throws IOException {
        return CODE.matcher(StringUtils.substringAfter(screen(box), "one-time code"))
                .results()
                .map(found -> found.group())
                .findFirst();
    }

    private void assertRefused(String code) {
        assertThatThrownBy(() -> box.call(new KeyRequest.Claim(code, "eve")))
                .isInstanceOf(BadInput.class)
                .hasMessageContaining("wrong, used");
    }

    /** As a camera sees the console: light characters on a dark ground. */
    private static String scan(String screen) throws ReaderException {
        var lines = screen.lines().toList();
        int scale = 4;
        int width = 100 * scale;
        var pixels = new int[width * lines.size() * 2 * scale];
        for (int pixel = 0; pixel < pixels.length; pixel++) {
            int row = pixel / width / scale;
            char block = StringUtils.rightPad(lines.get(row / 2), 100).charAt(pixel % width / scale);
            pixels[pixel] = block == '█' || block == (row % 2 == 0 ? '▀' : '▄') ? 0xffffff : 0;
        }
        var picture = new RGBLuminanceSource(width, pixels.length / width, pixels);
        return new QRCodeReader()
                .decode(new BinaryBitmap(new HybridBinarizer(picture)))
                .getText();
    }

    @Test
    void aFreshBoxShowsACodeThatMakesOneAdminAndThenNone() throws Exception {
        var code = shown(box).orElseThrow();
        assertThat(scan(screen(box))).startsWith("http://").endsWith(":8000/#code=" + code);
        assertRefused("");
        assertRefused(code.substring(1));

        var typed = " "
                + code.toLowerCase(Locale.ROOT)
                        .replace('-', ' ')
                        .replace('0', 'o')
                        .replace('1', 'l') + "\n";
        var key = box.call(new KeyRequest.Claim(typed, "ann")).text();
        assertThat(new NamedKeys(box.path("/")).find(key).orElseThrow().admin()).isTrue();
        assertRefused(code);
        box.call(new KeyRequest.Revoke("ann"));
        assertThat(shown(box)).isEmpty();
        assertThat(shown(box.boot())).isEmpty();
    }

    @Test
    void aCodeLastsTenMinutesWhateverTheClockDoesAndNoLongerThanTheBoot() throws IOException {
        var first = shown(box).orElseThrow();
        box.time.set(Instant.parse("2030-01-01T00:00:00Z"));
        box.time.sleep(Duration.ofSeconds(599));
        assertThat(shown(box.restartAgent())).contains(first);
        assertThat(new BoxModels(box).filesWith(first)).allMatch(file -> file.startsWith(box.path("/run")));
        box.time.sleep(Duration.ofSeconds(1));
        assertRefused(first);
        var second = shown(box).orElseThrow();
        box.boot();
        assertRefused(second);
        assertThat(shown(box).orElseThrow()).isNotIn(first, second);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"/var/lib/1bit/settings/ssh-keys", "/etc/1bit/authorized_keys", "chosen", "named", "updated"})
    void anyOtherBoxShowsNone(String how) throws IOException {
        var earlier = shown(box).orElseThrow();
        switch (how) {
            case "chosen" -> Files.delete(box.path("/var/lib/1bit/settings/api-key-is-ours"));
            case "named" -> box.call(new KeyRequest.Add("bob", false));
            case "updated" -> {
                Files.delete(box.path("/var/lib/1bit/unclaimed"));
                box.boot();
            }
            default -> box.write(how, "a key\n");
        }
        assertRefused(earlier);
        assertThat(shown(box)).isEmpty();
    }

    @Test
    void anOperatorsCodeIsNotOnTheScreenAndOutlivesANameThatIsTaken() throws IOException {
        box.call(new KeyRequest.Add("ann", false));
        var replaced = box.call(new KeyRequest.MakeCode()).text();
        var code = box.call(new KeyRequest.MakeCode()).text();
        assertThat(shown(box)).isEmpty();
        assertRefused(replaced);
        assertThatThrownBy(() -> box.call(new KeyRequest.Claim(code, "Ann"))).hasMessageContaining("already");
        box.call(new KeyRequest.Claim(code, "bob"));
        assertRefused(code);
    }

    @ParameterizedTest
    @ValueSource(strings = {"sign-in.txt", "Sign In.TXT.txt", "signin"})
    void aFileInTheSetupFolderShowsOneCode(String name) throws IOException {
        box.call(new KeyRequest.Add("ann", true));
        box.write("/efi/setup/" + name, "");
        SetupImport.run(box.boot().machine);
        assertThat(box.path("/efi/setup")).isEmptyDirectory();
        assertThat(shown(box)).isPresent();
        box.time.sleep(KeyRequest.CODE_LIFETIME);
        assertThat(shown(box)).isEmpty();
    }
}
