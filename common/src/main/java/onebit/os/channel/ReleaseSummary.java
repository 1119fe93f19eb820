package onebit.os.channel;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.Json;
import onebit.os.base.Malformed;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;

/**
 * The short form of a release's notes, for the index page and for a box's status.
 *
 * @param date when it was released, in ISO 8601
 * @param commit the project's, or empty if it was in no git repository
 * @param changes from each release that a channel named at the time, newest first
 */
public record ReleaseSummary(String date, String commit, List<Since> changes) {
    public record Since(String version, String summary) {
        public String inWords() {
            return "since %s: %s".formatted(version, summary);
        }
    }

    public static ReleaseSummary parse(byte[] json) throws Malformed {
        try {
            return Json.MAPPER
                    .readerFor(ReleaseSummary.class)
                    .with(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
                    .readValue(json);
        } catch (JacksonException e) {
            throw new Malformed("its summary is damaged: " + e.getOriginalMessage());
        }
    }

    /** The changes from this version, or else from the newest one that the notes compare with. */
    public Optional<String> seenFrom(String version) {
        return Stream.concat(changes.stream().filter(since -> since.version().equals(version)), changes.stream())
                .findFirst()
                .map(Since::inWords);
    }
}
