package onebit.os.agent.status;

import io.nayuki.qrcodegen.QrCode;
import java.util.ArrayList;
import java.util.List;

/** A QR code in the block characters that the Linux console's font has, two modules to a character. */
final class QrCodeText {
    private static final int MARGIN = 2;

    /** By which halves are light: none, the upper, the lower, both. The console writes light on dark. */
    private static final String BLOCKS = " ▀▄█";

    private QrCodeText() {}

    static List<String> of(String text) {
        var code = QrCode.encodeText(text, QrCode.Ecc.LOW);
        var lines = new ArrayList<String>();
        for (int y = -MARGIN; y < code.size + MARGIN; y += 2) {
            var line = new StringBuilder();
            for (int x = -MARGIN; x < code.size + MARGIN; x++) {
                line.append(BLOCKS.charAt((code.getModule(x, y) ? 0 : 1) + (code.getModule(x, y + 1) ? 0 : 2)));
            }
            lines.add(line.toString());
        }
        return lines;
    }
}
