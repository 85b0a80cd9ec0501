"""Messages that a tool has translated.

Their form is the English one, so only labels and punctuation are put back. The words stay.
"""

import re

_LABELS = {
    "fatal error": "schwerwiegender fehler|erreur fatale|erreur irrécupérable|errore fatale"
    "|errore irreversibile|erro fatal|error fatal|error irrecuperable|fatale fout|ödesdigert fel"
    "|błąd krytyczny|ölümcül hata|фатальная ошибка|критическая ошибка|критична помилка"
    "|致命的エラー|致命错误|致命錯誤|严重错误|嚴重錯誤|치명적 오류|심각한 오류",
    "fatal": "schwerwiegend|fatale|ödesdigert|onulmaz|критично",
    "error": "fehler|erreur|errore|erro|fout|fel|błąd|chyba|virhe|hiba|hata|lỗi|ошибка|помилка"
    "|エラー|错误|錯誤|오류",
    "warning": "warnung|avertissement|attention|advertencia|aviso|avviso|attenzione|waarschuwing"
    "|varning|ostrzeżenie|uyarı|предупреждение|внимание|попередження|警告|경고",
    "note": "anmerkung|hinweis|astuce|conseil|nota|ayuda|consejo|suggerimento|dica|uwaga"
    "|podpowiedź|ipucu|замечание|подсказка|зауваження|備考|ヒント|附注|附註|提示|참고|힌트",
}
_ENGLISH = {word: label for label, words in _LABELS.items() for word in words.split("|")}
_LABEL = re.compile(
    rf"(?:^|(?<=: ))({'|'.join(_ENGLISH)})( [A-Z]+\d+)? ?:(?= |$)", flags=re.IGNORECASE
)
# A shell's "line 12", told by its place between the script's name and the message.
_SCRIPT_LINE = re.compile(
    r"^((?:\S*[./]|-?(?:ba|z|da|k)?)sh|\S*\.bash|\.?/\S+) ?: (-c ?: |eval ?: )?"
    r"(?!(?i:error|errno|code|exit|status|step|port))"
    r"(?:[^\W\d]{1,7} ?(\d+) ?[^\W\d]?|(\d+)\.? ?[^\W\d]{1,5}(?: 줄)?) ?: "
)
_QUOTED = re.compile(
    r"„([^“”„]*)[“”]|« ?([^«»]*?) ?»|(?<!\w)»([^«»]*)«|「([^「」]*)」|『([^『』]*)』"
)
_PUNCTUATION = str.maketrans(
    {"：": ": ", "，": ", ", "。": ". ", "（": " (", "）": ")", "\xa0": " ", "\u202f": " "}
)
_FOREIGN_LETTER = re.compile(r"[^\W\x00-\x7f]|[„«»\xa0]")

_FAILED = (
    r"fehlgeschlagen|fehler|abgebrochen|échec|échoué|erreur|falló|fallo\b|fallid|falh[ao]|fallit"
    r"|non riuscit|errore|\berros?\b|mislukt|misslyck|nie powiod|błęd|başarısız|ошиб|сбой|не удал"
    r"|помил|失敗|失败|エラー|错误|錯誤|실패|오류"
)
TROUBLE = re.compile(
    rf"""(?x:{_FAILED.replace(" ", "[ ]")}
    | \b(?:nicht|keine?[nrm]?|fehlt|ungültig|unbekannt|verweigert|aucune?|introuvable|pas|n[ãa]o
        |no\ (?:se|existe|hay|encontrad[ao])|non\ (?:trovat[ao]|esistente|è|accordée)|impossibile
        |impossible|denegado|neg(?:at|ad)[ao]|inexistente|niet|geen|inte|nie|brak|yok|не|нет|немає
        |невозможно|отказано)\b
    | ません|できな|不能|无法|無法|未找到|找不到|没有|沒有
    | 不存在|不够|拒绝|拒絕|未定[义義]|없|않|거부)""",
    re.IGNORECASE,
)
_STEP = re.compile(
    r"build|[ck]ompil|erstell|übersetzung|tests?\b|génération|édition de liens|сборк|компиляц|тест"
    r"|ビルド|コンパイル|テスト|构建|建置|生成|编译|編譯|测试|測試|빌드|컴파일|테스트",
    re.IGNORECASE,
)
_ENDED = re.compile(
    rf"{_FAILED}|beendet|terminée|terminada|interrott|прерван|停止|中断|中止|終止|插斷|중단",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"""(?:ende|exit|rückgabe|beendigungs)-?(?:status|code|wert)\ \d | mit\ dem\ code\ \d+\ beendet
    | (?:code|statut|état)\ de\ (?:sortie|retour) | (?:código|estado)\ de\ (?:salida|saída)
    | (?:codice|stato)\ di\ uscita | код\w{0,9}\ (?:возврата|выхода|завершения)
    | gab\ \d+\ als\ ende | 終了(?:コード|ステータス) | 退出(?:代?码|状态) | 종료\ (?:코드|상태)
    # git: "failed to push some refs", and "could not read from remote repository".
    | einiger\ referenzen | pousser\ des\ références | algu[nm]as\ ref | alcuni\ riferimenti
    | некоторые\ ссылки | niektórych\ referencji | vissa\ referenser | 一些引用 | 푸시하는데
    | vom\ remote-repository\ lesen | lire\ le\ dépôt\ distant | leer\ del\ repositorio\ remoto
    | leggere\ dal\ repository\ remoto | ler\ d?o\ repositório\ remoto | из\ внешнего\ репозитория
    | 读取远程仓库 | 讀取遠端版本庫 | 리모트\ 저장소에서\ 읽을""",
    re.VERBOSE | re.IGNORECASE,
)
_SHORT_WORDS, _SHORT_CHARACTERS = 6, 16


def in_english_form(text: str) -> str:
    """A trimmed line with English labels, colons and quotes."""
    if not text.isascii() and _FOREIGN_LETTER.search(text):
        text = " ".join(text.translate(_PUNCTUATION).split()).replace(" :", ":")
        text = _QUOTED.sub(lambda found: f"'{found[found.lastindex or 0]}'", text)
    elif " : " in text and TROUBLE.search(text):
        text = text.replace(" : ", ": ")
    if ":" not in text:
        return text
    text = _SCRIPT_LINE.sub(lambda at: f"{at[1]}: {at[2] or ''}line {at[3] or at[4]}: ", text)
    return _LABEL.sub(_english_label, text)


def is_summary(message: str) -> bool:
    """Whether a translated message says only that a step failed, or with which status."""
    if _SUMMARY.search(message):
        return True
    if re.search(r"[:'\"`]", message) or len(message.split()) > _SHORT_WORDS:
        return False
    if len(re.findall("[\u3000-\u9fff]", message)) > _SHORT_CHARACTERS:
        return False
    return bool(_STEP.search(message) and _ENDED.search(message))


def _english_label(found: re.Match[str]) -> str:
    return f"{_ENGLISH.get(found[1].lower(), found[1])}{found[2] or ''}:"
