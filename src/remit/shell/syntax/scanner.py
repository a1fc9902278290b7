"""Scanning commands: simple ones are read whole, and what joins them goes into an outline."""

import re

from remit.shell.syntax.grammar import Outline
from remit.shell.syntax.nodes import (
    NOTHING,
    Assignment,
    Branch,
    Case,
    For,
    Function,
    Node,
    Parameter,
    Part,
    Redirect,
    Simple,
    Test,
    Text,
    While,
    Word,
)
from remit.shell.syntax.words import WordScanner

DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")
_END = r"(?![^ \t\n;&|<>()])"
_BLANKS = re.compile(r"(?:[ \t]+|\\\n)*+(?:#[^\n]*)?")
_OPERATOR = re.compile(r"\n|;;&?|;&|;|&&|\|\||\|&?|&(?!>)[|!]?|\((?!\()|\)")
_KEYWORD = re.compile(
    r"(if|then|elif|else|fi|while|until|do|done|for|select|case|esac|coproc|[{}!]|\[\["
    rf"|time(?:[ \t]+-p)?(?![ \t]+-)){_END}"
)
_FUNCTION = re.compile(
    r"function[ \t]+([\w:.+@/-]+)(?:[ \t]*\([ \t]*\))?|([\w:.+@/-]++)[ \t]*\([ \t]*\)"
)
_REDIRECT = re.compile(r"(\d*+|\{\w+\})(<<<|<<-?|<[>&]|&>>?|>>|>&|>\||>!(?= )|[<>](?!\())")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)(?:\[([^\]\s]*)\])?(\+?)=", re.A)
_NAME = re.compile(r"\w*")
_IN = re.compile(f"in{_END}")
_ESAC = re.compile(f"(?=esac{_END})")
_TEST_END = re.compile(rf"\]\]{_END}|\Z")
_TEST_OPERATOR = re.compile(r"&&|\|\||.", re.S)


class Scanner(WordScanner):
    _awaited: tuple[tuple[Redirect, str, bool], ...] = ()
    """Here-documents that start on the next line: each with its end, and whether it expands."""

    def commands(self, nested: bool = False) -> Node:
        outline = Outline(self.budget)
        outer, self._awaited = self._awaited, ()
        while self._skip_blanks() < len(self.text):
            self.budget.spend(3)
            start = self.position
            if nested and not outline.is_open("(") and self.skip(")"):
                break
            if operator := self.take(_OPERATOR):
                self._operator(operator[0], outline, start, nested)
            elif keyword := self.take(_KEYWORD):
                self._keyword(keyword[0], outline, start)
            elif function := self.take(_FUNCTION):
                outline.begin("f()", Function(function[1] or function[2], NOTHING))
            elif arithmetic := self.arithmetic():
                outline.command(Test([[arithmetic]]))
            elif self.skip("("):
                outline.open("(", start)
            else:
                outline.command(self._simple())
        self._awaited = outer + self._awaited
        return outline.parse()

    def _skip_blanks(self) -> int:
        self.take(_BLANKS)
        return self.position

    def _skip_lines(self) -> None:
        self._skip_blanks()
        while self.skip("\n"):
            self.budget.spend()
            self._here_documents(nested=False)
            self._skip_blanks()

    def _operator(self, operator: str, outline: Outline, start: int, nested: bool) -> None:
        if operator == "\n":
            self._here_documents(nested)
        if operator in ("\n", ";"):
            outline.separate()
        elif operator == "(":
            outline.open("(", start)
        elif operator == ")":
            self._close(")", outline)
        elif operator.startswith(";"):
            outline.end_branch(falls_through=operator != ";;")
            self._patterns(outline)
        else:
            outline.add(operator if operator in ("&&", "||") else operator[0])

    def _keyword(self, keyword: str, outline: Outline, start: int) -> None:
        match keyword:
            case "if" | "while" | "until" | "{":
                outline.open(keyword, start)
            case "then" | "elif" | "else" | "do":
                outline.begin(keyword)
            case "fi" | "done" | "esac" | "}":
                self._close(keyword, outline)
            case "for" | "select":
                outline.open("for v;", start, self._loop_header())
                self._skip_lines()
                if self.skip("{"):
                    outline.braced_loop_body()
            case "case":
                self._skip_blanks()
                outline.open("case w in", start, Case(self.word(), ()))
                self._skip_lines()
                self.take(_IN)
                self._patterns(outline)
            case "[[":
                outline.command(self._test())
            case "!":
                outline.negate_next()

    def _close(self, closer: str, outline: Outline) -> None:
        start, end = outline.close(closer), self.position
        redirects = []
        while self._skip_blanks() and (redirect := self._redirect()):
            redirects.append(redirect)
            end = self.position
        if redirects:
            outline.redirect_last(redirects, self.text[start:end])

    def _loop_header(self) -> For | While:
        self._skip_blanks()
        header: For | While
        if arithmetic := self.arithmetic():
            header = While(Test([[arithmetic]]), NOTHING)
        else:
            name = match[0] if (match := self.take(_NAME)) else ""
            self._skip_lines()
            if self.take(_IN):
                header = For(name, self._words(), NOTHING)
            elif self.skip("("):  # zsh
                header = For(name, self._array(), NOTHING)
            else:
                header = For(name, [[Parameter("@", quoted=True)]], NOTHING)
        self._skip_blanks()
        self.skip(";")
        return header

    def _patterns(self, outline: Outline) -> None:
        self._skip_lines()
        if self.take(_ESAC):
            return
        self.skip("(")
        patterns = self._words()
        while self.skip("|"):
            patterns += self._words()
        self.skip(")")
        outline.add("p)", Branch(patterns, NOTHING))

    def _test(self) -> Test:
        words: list[Word] = []
        while self._skip_blanks() and not self.take(_TEST_END):
            if word := self.word():
                words.append(word)
            elif operator := self.take(_TEST_OPERATOR):
                words.append([Text(operator[0])])
        return Test(words)

    def _words(self) -> list[Word]:
        words: list[Word] = []
        while self._skip_blanks() and (word := self.word()):
            words.append(word)
        return words

    def _array(self) -> list[Word]:
        items = self._words()
        while self.at("\n"):
            self._skip_lines()
            items += self._words()
        self.skip(")")
        return items

    def _simple(self) -> Simple:
        start = end = self.position
        assignments: list[Assignment] = []
        declared: list[Assignment] = []
        words: list[Word] = []
        redirects = []
        declares = False
        while True:
            if redirect := self._redirect():
                redirects.append(redirect)
            elif (declares or not words) and (assignment := self._assignment()):
                (declared if declares else assignments).append(assignment)
            elif word := self.word():
                words.append(word)
                declares = declares or (len(words) == 1 and _plain(word) in DECLARATIONS)
            else:
                return Simple(assignments, words, redirects, self.text[start:end], declared)
            end = self.position
            self._skip_blanks()

    def _assignment(self) -> Assignment | None:
        if not (match := self.take(_ASSIGNMENT)):
            return None
        name, subscript, plus = match.groups()
        if self.skip("("):
            return Assignment(name, (), bool(plus), items=self._array())
        return Assignment(name, self.word(), bool(plus), subscript)

    def _redirect(self) -> Redirect | None:
        if not (match := self.take(_REDIRECT)):
            return None
        descriptor, operator = match.groups()
        start = self._skip_blanks()
        target = self.word()
        if operator not in ("<<", "<<-"):
            return Redirect(descriptor, operator, target)
        redirect, typed = Redirect(descriptor, operator, []), self.text[start : self.position]
        delimiter = re.sub(r"""\\(.)|['"]""", r"\1", typed)
        self._awaited += ((redirect, delimiter, delimiter == typed),)
        self.budget.spend(len(self._awaited))
        return redirect

    def _here_documents(self, nested: bool) -> None:
        awaited, self._awaited = self._awaited, ()
        for redirect, delimiter, expands in awaited:
            body = self._lines_until(delimiter, redirect.operator == "<<-", nested)
            if expands:
                redirect.target.extend(self.scanner_for(body).parts("", quoted=True))
            else:
                redirect.target.append(Text(body, quoted=True))

    def _lines_until(self, delimiter: str, strip_tabs: bool, nested: bool) -> str:
        lines = []
        while self.position < len(self.text):
            end = self.text.find("\n", self.position) + 1 or len(self.text)
            line = self.text[self.position : end]
            line = line.lstrip("\t") if strip_tabs else line
            self.position = end
            if line.removesuffix("\n") == delimiter:
                break
            if nested and line.startswith(delimiter + ")"):
                self.position -= len(line) - len(delimiter)
                break
            lines.append(line)
        return "".join(lines)


def _plain(word: list[Part]) -> str | None:
    return word[0].text if len(word) == 1 and isinstance(word[0], Text) else None
