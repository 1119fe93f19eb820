package onebit.os.release.guard;

import java.util.List;
import java.util.regex.Pattern;

/** Takes tokens out of text that is about to be kept or sent. */
public record Secrets(List<String> known) {
    private static final String HIDDEN = "[hidden]";
    private static final Pattern BY_FORM = Pattern.compile(
            "(?<=://)[^/\\s@]+(?=@)|(?<=Bearer )[\\w.~+/=-]{8,}|\\b(gh[pousr]_|github_pat_|hf_)\\w{20,}");

    public String hide(String text) {
        var shown = text;
        for (var secret : known) {
            shown = secret.isEmpty() ? shown : shown.replace(secret, HIDDEN);
        }
        return BY_FORM.matcher(shown).replaceAll(HIDDEN);
    }

    @Override
    public String toString() {
        return HIDDEN;
    }
}
