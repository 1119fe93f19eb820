package onebit.os.agent.status;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import onebit.os.agent.keys.OneTimeCodes;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.api.BoxStatus;
import onebit.os.api.PageAddress;
import onebit.os.api.Wire;
import onebit.os.base.Text;
import onebit.os.status.StatusText;
import org.apache.commons.lang3.StringUtils;

/** Draws the page that /usr/libexec/1bit-os/screen puts on the console. */
record Screen(Machine machine, OneTimeCodes codes) {
    // So that the page does not scroll.
    private static final int MAX_NOTICES = 6;
    private static final int MAX_NOTICE_LENGTH = 240;

    synchronized void draw(BoxStatus status) throws IOException {
        var text = new StatusText(status);
        var rows = new ArrayList<>(text.rows());
        keyToShow().ifPresent(key -> rows.add(List.of("API key", key)));
        var notices = text.notices();
        notices.stream()
                .limit(MAX_NOTICES)
                .forEach(row ->
                        rows.add(List.of(row.getFirst(), StringUtils.abbreviate(row.getLast(), MAX_NOTICE_LENGTH))));
        if (notices.size() > MAX_NOTICES) {
            rows.add(List.of(
                    "", "and %d more, which `1bit-os box HOST status` shows".formatted(notices.size() - MAX_NOTICES)));
        }
        var page = "\n  1bit OS\n\n" + Text.columns(rows.stream())
                + codes.forScreen().map(code -> invitation(status, code)).orElse("");
        // Hide the cursor, go home, and clear only the rest of each line and of the screen, which avoids flicker.
        DurableFiles.write(
                machine.run("screen"),
                "\033[?25l\033[H" + page.replace("\n", "\033[K\n") + "\033[J",
                DurableFiles.PRIVATE);
    }

    /** It comes last, so that it stays in view on a console of only 25 lines. */
    private static String invitation(BoxStatus status, String code) {
        var identity = status.identity();
        // Not every phone resolves a .local name.
        var host = identity.addresses().stream()
                .filter(address -> !address.contains(":"))
                .findFirst()
                .orElse(identity.host() + ".local");
        var link = new PageAddress(status.pageScheme(), host, Wire.API_PORT).signInLink(code);
        var words = List.of(
                "",
                "To manage this box, scan this, or open",
                "",
                "  " + StatusText.printable(StringUtils.substringBefore(link, '#')),
                "",
                "and give the one-time code",
                "",
                "  " + code);
        var square = QrCodeText.of(link);
        return "\n"
                + Text.columns(IntStream.range(0, square.size())
                        .mapToObj(line -> List.of(square.get(line), line < words.size() ? words.get(line) : "")));
    }

    // Never show a key that the owner chose. The mark is deleted before such a key is stored, so check it last.
    private Optional<String> keyToShow() {
        return SmallFiles.value(machine.state("settings/api-key"))
                .filter(_ -> Files.exists(machine.state("settings/api-key-is-ours")))
                .map(StatusText::printable);
    }
}
