package onebit.os.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import onebit.os.toml.Located;
import org.junit.jupiter.api.Test;

class ValueHashTest {
    private record Login(String user, String password) {
        @Override
        public String toString() {
            return user;
        }
    }

    @Test
    void valuesThatPrintAlikeHaveDifferentHashes() {
        var values = Stream.of(
                List.of("a, b"),
                List.of("a", "b"),
                List.of("b", "a"),
                List.of(List.of("a"), "b"),
                List.of(List.of("a", "b")),
                "[a, b]",
                Map.of("a", "b=c"),
                Map.of("a=b", "c"),
                Optional.empty(),
                Optional.of(""),
                new Login("a", "old"),
                new Login("a", "new"));

        assertThat(values.map(ValueHash::of)).doesNotHaveDuplicates();
    }

    @Test
    void aSetsOrderAndAValuesLineDoNotCount() {
        var small = new HashSet<Integer>(4);
        small.addAll(List.of(1, 4));
        var large = new HashSet<Integer>(64);
        large.addAll(small);
        assertThat(List.copyOf(small)).isNotEqualTo(List.copyOf(large));

        assertThat(ValueHash.of(small)).isEqualTo(ValueHash.of(large)).isEqualTo(ValueHash.of(Set.of(4, 1)));
        assertThat(ValueHash.of(new Located("curl", "a.toml:1")))
                .isEqualTo(ValueHash.of(new Located("curl", "a.toml:2")));
    }

    @Test
    void aClassThatDoesNotSayWhatCountsIsRefused() {
        assertThatThrownBy(() -> ValueHash.of(List.of(new StringBuilder("text"))))
                .hasMessage("java.lang.StringBuilder must implement Hashable");
    }
}
