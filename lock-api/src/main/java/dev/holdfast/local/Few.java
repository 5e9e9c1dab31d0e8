package dev.holdfast.local;

import java.util.ArrayList;
import java.util.List;

/**
 * Changes lists that start as {@code List.of()} and seldom pass one element, which then takes half of an {@code
 * ArrayList}'s heap. The caller keeps the list that is returned, and drops the one that it gave.
 */
final class Few {
    private Few() {}

    static <T> List<T> with(List<T> list, T element) {
        if (list.isEmpty()) {
            return List.of(element);
        }
        List<T> more = list.size() == 1 ? new ArrayList<>(list) : list;
        more.add(element);
        return more;
    }

    static <T> List<T> without(List<T> list, T element) {
        if (list.size() > 1) {
            list.remove(element);
            return list;
        }
        return list.contains(element) ? List.of() : list;
    }
}
